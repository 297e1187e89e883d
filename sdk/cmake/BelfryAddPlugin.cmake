# belfry_add_plugin(NAME SOURCES file... [LIBRARIES library...])
#
# Makes the target NAME_plugin, which builds NAME.so and exports only belfry_describe.
function(belfry_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name}_plugin MODULE ${arg_SOURCES})
  target_link_libraries(${name}_plugin PRIVATE Belfry::sdk ${arg_LIBRARIES})
  # LINKER: would split a path at its commas.
  target_link_options(${name}_plugin PRIVATE "LINKER:--as-needed"
    "SHELL:-Xlinker \"--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map\"")
  set_target_properties(${name}_plugin PROPERTIES
    OUTPUT_NAME ${name}
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# belfry_test_plugin(NAME PACK site [CHECK argument...])
#
# Adds two tests: `belfry plugin check` with those arguments, and `belfry test` on the pack.
function(belfry_test_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACK" "CHECK")
  cmake_path(ABSOLUTE_PATH arg_PACK)
  add_test(NAME ${name}.conformance
    COMMAND Belfry::belfry plugin check $<TARGET_FILE:${name}_plugin> ${arg_CHECK})
  add_test(NAME ${name}.pack COMMAND Belfry::belfry test ${arg_PACK})
  set_tests_properties(${name}.pack PROPERTIES
    ENVIRONMENT "BELFRY_PLUGIN_PATH=$<TARGET_FILE_DIR:${name}_plugin>")
endfunction()
