belfry_add_benchmark(modbus SOURCES modbus.cpp LIBRARIES PkgConfig::libmodbus Threads::Threads)
add_dependencies(modbus_benchmark belfry modbus_plugin)
