set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)

# belfry_add_layer(NAME SOURCES file... [ABOVE layer...] [LIBRARIES library...])
#
# Makes this folder the library belfry_NAME. Its headers are reached through a link of its own, so
# an include that points the wrong way does not compile.
function(belfry_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ABOVE;LIBRARIES")
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  list(TRANSFORM arg_ABOVE PREPEND belfry_)
  add_library(belfry_${name} STATIC ${arg_SOURCES})
  target_include_directories(belfry_${name} PUBLIC ${headers})
  target_link_libraries(belfry_${name} PUBLIC Belfry::sdk Boost::headers fmt::fmt ${arg_ABOVE} PRIVATE ${arg_LIBRARIES})
endfunction()

belfry_add_folders()
