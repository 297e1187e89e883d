add_library(belfry_sdk INTERFACE)
add_library(Belfry::sdk ALIAS belfry_sdk)
target_include_directories(belfry_sdk INTERFACE include)
target_compile_features(belfry_sdk INTERFACE cxx_std_20)
target_link_libraries(belfry_sdk INTERFACE Threads::Threads)

include(cmake/BelfryAddPlugin.cmake)
