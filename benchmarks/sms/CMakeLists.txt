belfry_add_benchmark(sms SOURCES sms.cpp LIBRARIES test_peers)
add_dependencies(sms_benchmark belfry http_plugin paging_plugin sms_plugin)
