belfry_add_test(packaging SOURCES installer_test.cpp PLUGINS odd_stages puppet)
target_compile_definitions(packaging_test PRIVATE
  CMAKE="${CMAKE_COMMAND}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")

# Its time goes to the validator, which gains nothing from sanitizers.
if(NOT BELFRY_SANITIZE)
  target_sources(packaging_test PRIVATE schema_test.cpp)
  target_link_libraries(packaging_test PRIVATE belfry_pack)
endif()
