add_library(tap_protocol STATIC blocks.cpp terminal.cpp)
target_link_libraries(tap_protocol PUBLIC belfry_serial)

belfry_add_plugin(tap SOURCES tap.cpp LIBRARIES tap_protocol)
