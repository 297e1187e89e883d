belfry_add_test(store SOURCES store_test.cpp LIBRARIES belfry_store PLUGINS puppet)
