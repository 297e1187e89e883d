belfry_add_benchmark(commands SOURCES commands.cpp LIBRARIES mosquitto_peer)
