# Builds every example at once. Each folder is also a project by itself.
cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES C CXX)

enable_testing()
foreach(example IN ITEMS counter notepad quota season thermometer)
  add_subdirectory(${example})
endforeach()
