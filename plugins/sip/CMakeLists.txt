pkg_check_modules(sofia REQUIRED IMPORTED_TARGET sofia-sip-ua)

belfry_add_plugin(sip
  SOURCES call.cpp incoming_call.cpp media.cpp outgoing_call.cpp registration.cpp sdp.cpp
    settings.cpp sip.cpp stack.cpp switchboard.cpp
  LIBRARIES belfry_audio PkgConfig::sofia)
