belfry_add_layer(store ABOVE engine
  SOURCES database.cpp journal_activity.cpp journal_filter.cpp journal_reader.cpp
    state_file.cpp store.cpp
  LIBRARIES SQLite::SQLite3)
