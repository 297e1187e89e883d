add_library(belfry_checks INTERFACE)
target_include_directories(belfry_checks INTERFACE ..)
