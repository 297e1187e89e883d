belfry_add_test(email SOURCES email_test.cpp LIBRARIES test_peers PLUGINS email)
