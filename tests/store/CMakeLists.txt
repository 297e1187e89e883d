find_package(SQLite3 REQUIRED)
add_library(memory_disk STATIC memory_disk.cpp)
target_include_directories(memory_disk PUBLIC ..)
target_link_libraries(memory_disk PRIVATE SQLite::SQLite3)
target_compile_options(memory_disk PRIVATE -O1)

belfry_add_test(store
  SOURCES faults_test.cpp store_test.cpp
  LIBRARIES belfry_store memory_disk
  PLUGINS hose puppet)
