cmake_minimum_required(VERSION 3.25)
project(season LANGUAGES CXX)
find_package(Belfry 0.1 REQUIRED)

belfry_add_plugin(season SOURCES season.cpp)
install(TARGETS season_plugin DESTINATION ${Belfry_PLUGIN_DIR})

enable_testing()
belfry_test_plugin(season PACK site.toml)
