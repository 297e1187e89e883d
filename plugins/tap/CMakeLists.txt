belfry_add_plugin(tap SOURCES blocks.cpp tap.cpp terminal.cpp LIBRARIES belfry_serial)
