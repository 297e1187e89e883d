add_library(sms_coding STATIC alphabet.cpp at_channel.cpp number.cpp pdu.cpp)
target_link_libraries(sms_coding PUBLIC belfry_serial fmt::fmt)

belfry_add_plugin(sms
  SOURCES inbox.cpp modem.cpp sms.cpp twilio.cpp
  LIBRARIES sms_coding belfry_transfer)
