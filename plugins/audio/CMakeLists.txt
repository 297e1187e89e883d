# No plugin, but what `paging` and `sip` share: sounds, speech, RTP and UDP.
pkg_check_modules(audio_libraries REQUIRED IMPORTED_TARGET sndfile spandsp speexdsp)

add_library(belfry_audio STATIC
  announcer.cpp playback.cpp rtp.cpp sound_file.cpp speech.cpp speech_store.cpp tones.cpp udp.cpp)
target_include_directories(belfry_audio PUBLIC ..)
target_link_libraries(belfry_audio PUBLIC belfry_net fmt::fmt PRIVATE PkgConfig::audio_libraries)
