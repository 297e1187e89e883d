cmake_minimum_required(VERSION 3.25)
project(counter LANGUAGES C)
find_package(Belfry 0.1 REQUIRED)

belfry_add_plugin(counter SOURCES counter.c)
install(TARGETS counter_plugin DESTINATION ${Belfry_PLUGIN_DIR})

enable_testing()
belfry_test_plugin(counter PACK site.toml)
