belfry_add_test(lockdown
  SOURCES lockdown_test.cpp
  LIBRARIES test_peers test_sip
  PLUGINS modbus paging sip sms)
