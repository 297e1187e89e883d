belfry_add_test(pack SOURCES errors_test.cpp files_test.cpp PLUGINS puppet redirect)
