belfry_add_test(demo SOURCES demo_test.cpp LIBRARIES mosquitto_peer PLUGINS console mqtt)
add_dependencies(demo_test belfry-password)
target_compile_definitions(demo_test PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
