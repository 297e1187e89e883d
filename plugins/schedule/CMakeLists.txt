pkg_check_modules(calendars REQUIRED IMPORTED_TARGET libical icu-i18n re2)

belfry_add_plugin(schedule
  SOURCES calendar.cpp content.cpp dates.cpp listing.cpp recurrence.cpp repeats.cpp schedule.cpp
    series.cpp timeline.cpp values.cpp zones.cpp
  LIBRARIES PkgConfig::calendars cctz fmt::fmt)
