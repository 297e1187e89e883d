belfry_add_benchmark(devices SOURCES devices.cpp LIBRARIES mosquitto_peer test_peers)
target_compile_definitions(devices_benchmark PRIVATE PLUGIN_TESTS="${PROJECT_SOURCE_DIR}/tests/plugins")
