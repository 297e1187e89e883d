cmake_minimum_required(VERSION 3.25)
project(notepad LANGUAGES CXX)
find_package(Belfry 0.1 REQUIRED)

belfry_add_plugin(notepad SOURCES notepad.cpp)
install(TARGETS notepad_plugin DESTINATION ${Belfry_PLUGIN_DIR})

enable_testing()
belfry_test_plugin(notepad PACK site.toml)
