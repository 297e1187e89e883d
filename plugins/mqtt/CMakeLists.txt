find_package(OpenSSL REQUIRED)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)

# A connection to a broker, for any plugin that speaks MQTT.
add_library(mqtt_client STATIC broker.cpp client.cpp connection.cpp link.cpp payload.cpp session.cpp
  tls.cpp topics.cpp)
target_include_directories(mqtt_client PUBLIC .)
target_link_libraries(mqtt_client PUBLIC belfry_net PRIVATE PkgConfig::mosquitto OpenSSL::SSL)

belfry_add_plugin(mqtt SOURCES mqtt.cpp LIBRARIES mqtt_client)
