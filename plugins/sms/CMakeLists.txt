add_library(sms_coding STATIC alphabet.cpp number.cpp pdu.cpp)
target_link_libraries(sms_coding PUBLIC Belfry::sdk belfry_checks fmt::fmt)

belfry_add_plugin(sms
  SOURCES at_channel.cpp inbox.cpp modem.cpp sms.cpp twilio.cpp
  LIBRARIES sms_coding belfry_serial belfry_transfer)
