# The data belongs to others and is no part of the project, so these run only where it is at hand.
# They are built either way, as the linter needs that.
set(BELFRY_PUBLIC_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "The folder with holidays-cn-2025.ics, holidays-cn-2025.json and machine-temperature.csv")

belfry_add_test(public_data SOURCES public_data_test.cpp PLUGINS schedule)
target_compile_definitions(public_data_test PRIVATE DATA_FOLDER="${BELFRY_PUBLIC_DATA}")

if(NOT IS_DIRECTORY ${BELFRY_PUBLIC_DATA})
  message(STATUS "Leaving out the tests on public data: there is no ${BELFRY_PUBLIC_DATA}")
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "")
endif()
