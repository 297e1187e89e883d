target_sources(belfry PRIVATE plugin_check.cpp plugin_new.cpp)
target_link_libraries(belfry PRIVATE belfry_conformance)

# `belfry plugin new` carries the files of an example inside the program.
block()
  foreach(name IN ITEMS CMakeLists.txt README.md notepad.cpp site.toml)
    set(file ${PROJECT_SOURCE_DIR}/sdk/examples/notepad/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"file(${text})file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT plugin_model.inc CONTENT "@entries@" @ONLY)
endblock()
set_property(SOURCE plugin_new.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
