belfry_add_test(http SOURCES listener_test.cpp request_test.cpp LIBRARIES test_peers PLUGINS http)
