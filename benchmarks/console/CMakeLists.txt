belfry_add_script(console_benchmark console.ts ${PROJECT_BINARY_DIR}/bench/console)
add_dependencies(console_benchmark mqtt_plugin)
