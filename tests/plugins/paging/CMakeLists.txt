belfry_add_test(paging SOURCES paging_test.cpp speech_test.cpp LIBRARIES test_audio PLUGINS paging)
