belfry_add_layer(runtime ABOVE loader pack store
  SOURCES committer.cpp control.cpp device_link.cpp devices.cpp dispatcher.cpp host_clock.cpp
    job.cpp journal.cpp loop.cpp runtime.cpp stage_watch.cpp standby_feed.cpp state_folder.cpp
    service_manager.cpp watches.cpp)
