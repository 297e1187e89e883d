add_library(test_audio STATIC ear.cpp hearing.cpp)
target_link_libraries(test_audio PUBLIC test_support)

belfry_add_test(audio SOURCES audio_test.cpp LIBRARIES belfry_audio test_audio)
