belfry_add_test(engine
  SOURCES continuity_test.cpp random_site.cpp stages_test.cpp timers_test.cpp
  LIBRARIES belfry_engine
  PLUGINS odd_stages puppet)
