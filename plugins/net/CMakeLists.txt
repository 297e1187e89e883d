# No plugin, but what those on a network share: addresses as people type them, and look-ups.
add_library(belfry_net STATIC address.cpp look_up.cpp)
target_include_directories(belfry_net PUBLIC ..)
target_link_libraries(belfry_net PUBLIC Belfry::sdk)
