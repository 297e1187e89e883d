belfry_add_test(tap SOURCES tap_test.cpp LIBRARIES test_peers PLUGINS tap)
