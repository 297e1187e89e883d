belfry_add_plugin(schedule SOURCES dates.cpp schedule.cpp LIBRARIES fmt::fmt)
