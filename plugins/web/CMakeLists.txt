# The HTTP server of the http and console plugins. Only server.cpp includes Boost, which is slow
# to compile.
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)

add_library(belfry_web STATIC certificate.cpp server.cpp)
target_link_libraries(belfry_web
  PUBLIC Belfry::sdk belfry_checks belfry_net
  PRIVATE Boost::headers OpenSSL::SSL)
set_source_files_properties(server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
