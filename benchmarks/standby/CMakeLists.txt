belfry_add_benchmark(standby SOURCES standby.cpp LIBRARIES test_pair)
