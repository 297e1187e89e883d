belfry_add_test(docs SOURCES examples_test.cpp)
