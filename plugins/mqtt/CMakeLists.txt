find_package(OpenSSL REQUIRED)

# What needs no paho, so that tests can reach it too.
add_library(mqtt_parts STATIC nudger.cpp session.cpp sockets.cpp topics.cpp)
target_include_directories(mqtt_parts PUBLIC .)
target_link_libraries(mqtt_parts PUBLIC Belfry::sdk)

belfry_add_plugin(mqtt
  SOURCES broker.cpp connection.cpp link.cpp mqtt.cpp payload.cpp
  LIBRARIES mqtt_parts paho-mqttpp3 paho-mqtt3as OpenSSL::SSL)
