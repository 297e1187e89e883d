cmake_minimum_required(VERSION 3.25)
project(quota LANGUAGES CXX)
find_package(Belfry 0.1 REQUIRED)

belfry_add_plugin(quota SOURCES quota.cpp)
install(TARGETS quota_plugin DESTINATION ${Belfry_PLUGIN_DIR})

enable_testing()
belfry_test_plugin(quota PACK site.toml)
