belfry_add_benchmark(growth SOURCES growth.cpp)
add_dependencies(growth_benchmark belfry hose_plugin recency_plugin)
