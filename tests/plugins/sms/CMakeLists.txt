belfry_add_test(sms
  SOURCES coding_test.cpp modem_test.cpp twilio_test.cpp
  LIBRARIES sms_coding test_peers
  PLUGINS sms)
