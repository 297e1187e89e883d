belfry_add_benchmark(packs SOURCES packs.cpp)
target_compile_definitions(packs_benchmark PRIVATE RULES_FOLDER="${PROJECT_SOURCE_DIR}/rules")
