belfry_add_layer(replay ABOVE pack SOURCES expectation.cpp simulator.cpp step_file.cpp test_runner.cpp)
