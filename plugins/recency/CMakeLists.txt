belfry_add_plugin(recency SOURCES recency.cpp)
