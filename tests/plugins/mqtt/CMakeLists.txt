add_library(mosquitto_peer STATIC mosquitto.cpp)
target_link_libraries(mosquitto_peer PUBLIC test_support)

belfry_add_test(mqtt
  SOURCES access_test.cpp faults_test.cpp messages_test.cpp parts_test.cpp session_test.cpp
  LIBRARIES mosquitto_peer mqtt_client
  PLUGINS mqtt)
