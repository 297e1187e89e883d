add_library(test_sip STATIC peers.cpp phone.cpp)
target_link_libraries(test_sip PUBLIC test_audio)
target_compile_definitions(test_sip PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

belfry_add_test(sip SOURCES call_test.cpp dial_test.cpp pbx_test.cpp LIBRARIES test_sip PLUGINS sip)
