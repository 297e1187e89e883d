belfry_add_plugin(paging SOURCES formats.cpp paging.cpp zone.cpp LIBRARIES belfry_audio)
