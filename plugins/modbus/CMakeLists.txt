pkg_check_modules(libmodbus REQUIRED IMPORTED_TARGET GLOBAL libmodbus)

# What needs no wire, apart so that tests can reach it.
add_library(modbus_points STATIC block.cpp codec.cpp point.cpp)
target_include_directories(modbus_points INTERFACE .)
target_link_libraries(modbus_points PUBLIC Belfry::sdk fmt::fmt)

belfry_add_plugin(modbus
  SOURCES endpoint.cpp fault.cpp link.cpp modbus.cpp poller.cpp unit.cpp
  LIBRARIES modbus_points belfry_net PkgConfig::libmodbus Threads::Threads)
