belfry_add_test(language SOURCES pattern_test.cpp spelling_test.cpp value_test.cpp)
