belfry_add_plugin(fleet
  SOURCES alarm_changes.cpp backbone.cpp centre.cpp fleet.cpp site_watch.cpp uplink.cpp
  LIBRARIES belfry_control mqtt_client)
install(FILES mosquitto/backbone.conf mosquitto/backbone.acl DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
