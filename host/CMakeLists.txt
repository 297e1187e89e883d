# Each folder is a library that links only those beneath it, and none links a protocol library.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(fmt REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

belfry_add_folders()
