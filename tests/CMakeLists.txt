find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)

# belfry_add_test(NAME SOURCES file... [LIBRARIES library...] [PLUGINS name...] [LABEL label])
#
# Makes the GoogleTest program NAME_test, after belfry and the plugins that it runs.
function(belfry_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES;PLUGINS")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support GTest::gmock_main ${arg_LIBRARIES})
  target_compile_definitions(${name}_test PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  list(TRANSFORM arg_PLUGINS APPEND _plugin)
  add_dependencies(${name}_test belfry recency_plugin ${arg_PLUGINS})
  if(NOT arg_LABEL)
    set(arg_LABEL ${name})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    TEST_PREFIX ${name}. PROPERTIES TIMEOUT 180 LABELS ${arg_LABEL})
endfunction()

belfry_add_folders()
