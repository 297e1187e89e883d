belfry_add_test(fleet SOURCES fleet_test.cpp LIBRARIES mosquitto_peer PLUGINS fleet sms)
target_compile_definitions(fleet_test PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
