add_library(belfry_serial STATIC line.cpp link.cpp port.cpp)
target_link_libraries(belfry_serial PUBLIC belfry_checks belfry_net)
