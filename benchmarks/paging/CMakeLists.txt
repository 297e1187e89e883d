belfry_add_benchmark(paging SOURCES paging.cpp LIBRARIES test_sip)
