belfry_add_test(modbus
  SOURCES fault_test.cpp plant.cpp points_test.cpp polling_test.cpp writing_test.cpp
  LIBRARIES modbus_points
  PLUGINS modbus)
