pkg_check_modules(gpiod REQUIRED IMPORTED_TARGET libgpiod>=1.6)
string(REGEX MATCH "^[0-9]+" gpiod_major ${gpiod_VERSION})

# All but the seam, which the tests link to the other libgpiod too.
add_library(gpio_device OBJECT bank.cpp find_chip.cpp gpio.cpp input.cpp wiring.cpp)
target_link_libraries(gpio_device PUBLIC Belfry::sdk fmt::fmt Threads::Threads)

belfry_add_plugin(gpio SOURCES libgpiod${gpiod_major}.cpp LIBRARIES gpio_device PkgConfig::gpiod)
