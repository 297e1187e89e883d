belfry_add_plugin(hose SOURCES hose.cpp)

belfry_add_test(floods
  SOURCES flood_test.cpp limits_test.cpp outage_test.cpp secrets_test.cpp
  LIBRARIES belfry_loader mosquitto_peer test_peers test_sip
  PLUGINS email gpio hose http modbus mqtt paging puppet schedule sip sms tap)
if(BELFRY_SANITIZE)
  target_compile_definitions(floods_test PRIVATE SANITIZED)
endif()

# For the full run's day on a fast clock.
add_library(fast_waits MODULE fast_waits.cpp)
set_target_properties(fast_waits PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(floods_test fast_waits)
foreach(target fast_waits floods_test)
  target_compile_definitions(${target} PRIVATE CLOCK_SPEED=180 FAST_WAITS="$<TARGET_FILE:fast_waits>")
endforeach()
