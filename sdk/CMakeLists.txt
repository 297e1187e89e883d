add_library(belfry_sdk INTERFACE)
add_library(Belfry::sdk ALIAS belfry_sdk)
target_include_directories(belfry_sdk INTERFACE include)
target_compile_features(belfry_sdk INTERFACE cxx_std_20)
target_link_libraries(belfry_sdk INTERFACE Threads::Threads)

include(cmake/BelfryAddPlugin.cmake)
include(CMakePackageConfigHelpers)

# Writes the CMake package and the pkg-config file into `output`. They are to lie in `home`, and
# reach the other three folders by relative paths, so that the tree can be moved.
function(belfry_write_package output home headers programs plugins)
  foreach(folder IN ITEMS headers programs plugins)
    cmake_path(RELATIVE_PATH ${folder} BASE_DIRECTORY ${home})
  endforeach()
  configure_file(cmake/BelfryConfig.cmake.in ${output}/cmake/Belfry/BelfryConfig.cmake @ONLY)
  write_basic_package_version_file(${output}/cmake/Belfry/BelfryConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  configure_file(cmake/BelfryAddPlugin.cmake ${output}/cmake/Belfry COPYONLY)
  configure_file(cmake/plugin.map ${output}/cmake/Belfry COPYONLY)
  configure_file(belfry.pc.in ${output}/pkgconfig/belfry.pc @ONLY)
endfunction()

belfry_write_package(${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/plugins)
belfry_write_package(${CMAKE_CURRENT_BINARY_DIR}/installed ${CMAKE_INSTALL_FULL_LIBDIR}
  ${CMAKE_INSTALL_FULL_INCLUDEDIR} ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/belfry)

install(DIRECTORY include/ TYPE INCLUDE COMPONENT sdk)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/installed/ TYPE LIB COMPONENT sdk)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/belfry COMPONENT sdk)
