# Plugins see the SDK and their own libraries, and nothing of the host.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(fmt REQUIRED)

belfry_add_folders()

get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "_plugin$")
  install(TARGETS ${targets} DESTINATION ${CMAKE_INSTALL_LIBDIR}/belfry)
endforeach()
