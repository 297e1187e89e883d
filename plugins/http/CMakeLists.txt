find_package(Boost 1.81 CONFIG REQUIRED)

belfry_add_plugin(http
  SOURCES http.cpp incoming.cpp listener.cpp request.cpp
  LIBRARIES belfry_net belfry_transfer Boost::headers)
