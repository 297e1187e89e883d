belfry_add_plugin(http
  SOURCES http.cpp incoming.cpp listener.cpp request.cpp
  LIBRARIES belfry_transfer belfry_web)
