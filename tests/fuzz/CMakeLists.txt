add_library(fuzz_targets STATIC devices.cpp language.cpp streams.cpp)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PRIVATE belfry_language sms_coding tap_protocol)
if(BELFRY_FUZZ)
  # These few, and not their libraries, which take minutes to instrument.
  set(parsers host/loader/wire.cpp host/pack/step.cpp host/replay/step_file.cpp
    plugins/audio/rtp.cpp plugins/sip/keys.cpp plugins/sip/sdp.cpp)
  list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
  target_sources(fuzz_targets PRIVATE ${parsers})
  target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/host)
  target_compile_options(fuzz_targets PRIVATE -O1)
  set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD OFF)
else()
  target_link_libraries(fuzz_targets PRIVATE belfry_loader belfry_replay sip_coding)
endif()

belfry_add_test(fuzz SOURCES fuzz_test.cpp LIBRARIES fuzz_targets sip_coding)

# Only clang can link this. It is declared in every build, so that the linter knows its flags.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
