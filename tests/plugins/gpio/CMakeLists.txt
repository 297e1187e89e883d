# The label must not contain "gpio", which ctest takes as a pattern.
belfry_add_test(pins SOURCES check_test.cpp debouncer_test.cpp PLUGINS gpio)
target_include_directories(pins_test PRIVATE ${PROJECT_SOURCE_DIR}/plugins)

option(BELFRY_GPIO_TESTS "Test gpio against a real kernel; needs guest/setup to have run" OFF)
if(BELFRY_SANITIZE)
  return()
endif()

# The same plugin on the libgpiod that this machine does not have.
string(REGEX MATCH "^[0-9]+" own_major ${gpiod_VERSION})
math(EXPR other_major "3 - ${own_major}")
set(other ${CMAKE_CURRENT_BINARY_DIR}/libgpiod${other_major})
add_custom_command(OUTPUT ${other}/gpiod.h ${other}/libgpiod.so
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/fetch-libgpiod ${other_major} ${other} VERBATIM)
add_custom_target(other_libgpiod DEPENDS ${other}/gpiod.h)
belfry_add_plugin(other_gpio SOURCES ${PROJECT_SOURCE_DIR}/plugins/gpio/libgpiod${other_major}.cpp
  LIBRARIES gpio_device ${other}/libgpiod.so)
target_include_directories(other_gpio_plugin SYSTEM PRIVATE ${other})
add_dependencies(other_gpio_plugin other_libgpiod)
# Away from the tests' plugin path, where it would be a second `gpio`.
set_target_properties(other_gpio_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(gpio_test kernel_test.cpp simulated_chip.cpp)
target_link_libraries(gpio_test PRIVATE test_support GTest::gmock_main)
add_dependencies(gpio_test belfry recency_plugin gpio_plugin other_gpio_plugin)

function(boot_with major plugin)
  add_test(NAME gpio.libgpiod${major} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/boot
    ${PROJECT_BINARY_DIR} $<TARGET_FILE:${plugin}> ${major} $<TARGET_FILE:gpio_test>)
  # The cost starts them first, beside the many short tests.
  set_tests_properties(gpio.libgpiod${major} PROPERTIES LABELS gpio TIMEOUT 900 COST 100)
endfunction()

if(BELFRY_GPIO_TESTS)
  boot_with(${own_major} gpio_plugin)
  boot_with(${other_major} other_gpio_plugin)
else()
  set_target_properties(gpio_test other_gpio_plugin PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
