belfry_add_benchmark(engine SOURCES engine.cpp)
