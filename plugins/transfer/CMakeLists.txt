pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)

add_library(belfry_transfer STATIC transfer.cpp transfers.cpp url.cpp)
target_link_libraries(belfry_transfer PUBLIC Belfry::sdk belfry_checks PkgConfig::curl)
