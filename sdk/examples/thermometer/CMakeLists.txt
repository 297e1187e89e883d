cmake_minimum_required(VERSION 3.25)
project(thermometer LANGUAGES CXX)
find_package(Belfry 0.1 REQUIRED)

belfry_add_plugin(thermometer SOURCES thermometer.cpp)
install(TARGETS thermometer_plugin DESTINATION ${Belfry_PLUGIN_DIR})

enable_testing()
belfry_test_plugin(thermometer PACK site.toml)
