# belfry_add_benchmark(NAME SOURCES file... [LIBRARIES library...])
#
# Makes the program that `tools/bench NAME` runs.
function(belfry_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_benchmark ${arg_SOURCES})
  target_link_libraries(${name}_benchmark PRIVATE test_support ${arg_LIBRARIES})
  target_include_directories(${name}_benchmark PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_dependencies(${name}_benchmark belfry)
  set_target_properties(${name}_benchmark PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

belfry_add_folders()
