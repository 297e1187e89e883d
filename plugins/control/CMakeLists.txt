# No plugin, but the control socket's client, which the console and the fleet share.
add_library(belfry_control STATIC client.cpp)
target_include_directories(belfry_control PUBLIC ..)
target_link_libraries(belfry_control PUBLIC Belfry::sdk)
