belfry_add_layer(replay ABOVE pack SOURCES expectation.cpp simulator.cpp test_runner.cpp)
