belfry_add_test(loader SOURCES loader_test.cpp PLUGINS no_plugin plain_c puppet too_new)
target_compile_definitions(loader_test PRIVATE
  PROGRAM="$<TARGET_FILE:belfry>"
  PLAIN_C="$<TARGET_FILE:plain_c_plugin>"
  RECENCY="$<TARGET_FILE:recency_plugin>"
  NO_PLUGIN="$<TARGET_FILE:no_plugin_plugin>"
  TOO_NEW="$<TARGET_FILE:too_new_plugin>")
