belfry_add_plugin(redirect SOURCES redirect.cpp)
