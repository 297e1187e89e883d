belfry_add_test(cli SOURCES offline_test.cpp running_test.cpp PLUGINS puppet)
