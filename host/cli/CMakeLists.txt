add_executable(belfry
  alarms.cpp check.cpp emit.cpp entries.cpp explain.cpp log.cpp main.cpp plugins.cpp reload.cpp replay.cpp
  reset_outputs.cpp run.cpp site_client.cpp status.cpp terminal.cpp test.cpp)
target_sources(belfry PRIVATE edit.cpp job.cpp)
target_sources(belfry PRIVATE completion.cpp init.cpp manual.cpp schema.cpp)
target_link_libraries(belfry PRIVATE belfry_editor belfry_replay belfry_runtime)
set_property(SOURCE main.cpp manual.cpp PROPERTY COMPILE_DEFINITIONS BELFRY_VERSION="${PROJECT_VERSION}")
set_target_properties(belfry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS belfry)
include(plugin_commands.cmake)
