#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "audio/playback.hpp"
#include "audio/rtp.hpp"
#include "audio/sound_file.hpp"
#include "audio/speech_store.hpp"
#include "audio/udp.hpp"
#include "plugins/audio/hearing.hpp"
#include "support/property.hpp"

namespace belfry::test {
namespace {

using namespace audio;
using namespace testing;

Samples read(const std::string& path) { return SoundFile(path).decode({}); }

TEST(SoundFile, ComesAtAnyRateDepthAndChannelCount) {
  const Folder folder;
  for (const auto& [name, options] : std::vector<std::pair<std::string, Command>>{
           {"same.wav", {"-ar", "8000"}},
           {"low.wav", {"-ar", "6000", "-c:a", "pcm_u8"}},
           {"float.wav", {"-ar", "48000", "-c:a", "pcm_f32le"}},
           {"right-only.wav", {"-af", "pan=stereo|c1=c0", "-c:a", "pcm_s24le"}},
           {"six.flac", {"-ar", "96000", "-af", "pan=5.1|c0=c0|c1=c0|c2=c0"}},
           {"odd.ogg", {"-ar", "11025"}},
           {"common.mp3", {}}}) {
    const Samples samples = read(sine_file(folder.path(name), 700, 1, options));
    EXPECT_THAT(notes(samples), ElementsAre(pitch(700, 1000))) << name;
    EXPECT_THAT(std::ranges::max(samples), AllOf(Gt(1900), Lt(4600))) << name;
  }
}

TEST(SoundFile, WhatIsTooHighToCarryDoesNotComeBackAsAWhistle) {
  const Folder folder;
  const Samples samples = read(sine_file(folder.path("high.wav"), 7000, 1));
  EXPECT_EQ(samples.size(), 8000);
  EXPECT_THAT(notes(samples), IsEmpty());
}

TEST(SoundFile, SaysWhatIsWrong) {
  const Folder folder;
  const std::string whole = read_file(sine_file(folder.path("whole.wav"), 700, 1));
  ASSERT_EQ(mkfifo(folder.path("pipe.wav").c_str(), 0600), 0);
  for (const auto& [path, why] : std::vector<std::pair<std::string, std::string>>{
           {folder.path("none.wav"), "No such file"},
           {folder.path("pipe.wav"), "is not a sound"},
           {folder.write("text.wav", "Not a sound at all"), "is not a sound"},
           {folder.write("header.wav", whole.substr(0, whole.find("data") + 8)), "holds no sound"},
           {sine_file(folder.path("long.wav"), 70, 601, {"-ar", "1000"}), "10 minutes"}}) {
    EXPECT_THAT([&file = path] { read(file); },
                ThrowsMessage<std::runtime_error>(AllOf(StartsWith(path), HasSubstr(why))));
  }
}

TEST(SpeechStore, ADamagedFileIsAMiss) {
  const Folder folder;
  const SpeechStore store(folder.path());
  store.keep("hello", {1, 2, 3});
  EXPECT_THAT(store.find("hello"), Optional(ElementsAre(1, 2, 3)));
  EXPECT_EQ(store.find("goodbye"), std::nullopt);

  const auto file = std::filesystem::directory_iterator(folder.path())->path();
  std::filesystem::resize_file(file, file_size(file) - 2);
  EXPECT_EQ(store.find("hello"), std::nullopt);
}

TEST(SpeechStore, IsBounded) {
  const Folder folder;
  const SpeechStore store(folder.path());
  for (const char* key : {"a", "b", "c", "d"}) store.keep(key, Samples(5'000'000));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 3);
}

TEST(Playback, PlaysEverySampleOnceARoundAndInOrder) {
  check_property([] {
    Programme programme{.sounds = {}, .rounds = *rc::gen::inRange(1, 4)};
    Samples round;
    for (int parts = *rc::gen::inRange(1, 4); parts > 0; --parts) {
      Samples part(*rc::gen::inRange(1, 500));
      for (int16_t& sample : part) sample = round.emplace_back(round.size() + 1);
      std::promise<Samples> made;
      made.set_value(part);
      programme.sounds.emplace_back(made.get_future());
    }
    Samples wanted;
    for (int i = 0; i < programme.rounds; ++i)
      wanted.insert(wanted.end(), round.begin(), round.end());

    Samples played;
    Playback playback(programme);
    while (const auto frame = playback.next())
      played.insert(played.end(), frame->begin(), frame->end());
    RC_ASSERT(played.size() > 2400 && Samples(played.end() - 2400, played.end()) == Samples(2400));
    std::erase(played, 0);
    RC_ASSERT(played == wanted);
  });
}

TEST(Rtp, ThePayloadIsFoundPastSourcesAndAnExtensionOrNotAtAll) {
  check_property([](const std::string& payload) {
    const size_t sources = *rc::gen::inRange(0, 16);
    const size_t words = *rc::gen::inRange(0, 300);
    const std::string header = big_endian(0x90E5 + (sources << 8U), 2) + "sqTIMEfrom" +
                               std::string(4 * sources, 'c') + big_endian(words, 4) +
                               std::string(4 * words, 'x');
    const std::string whole = header + payload;
    const auto packet = RtpPacket::parse(whole);
    RC_ASSERT(packet && packet->payload == payload && packet->payload_type == 101);
    RC_ASSERT(!RtpPacket::parse(header.substr(0, *rc::gen::inRange<size_t>(0, header.size()))));
  });
}

TEST(Endpoint, TakesAddressesAsPeopleTypeThem) {
  const auto parsed = [](const char* text) {
    const auto endpoint = Endpoint::parse(text, 5060);
    return endpoint ? endpoint->text() : "refused";
  };
  EXPECT_EQ(parsed(" 239.1.1.1:5004 "), "239.1.1.1:5004");
  EXPECT_EQ(parsed("LocalHost"), "127.0.0.1:5060");
  EXPECT_EQ(parsed("[FF05::1]:5004"), "[ff05::1]:5004");
  EXPECT_EQ(parsed("::1"), "[::1]:5060");
  for (const char* bad : {"", ":", ":5", "1.2.3:5", "1.2.3.4:", "1.2.3.4:0", "1.2.3.4:65536",
                          "1.2.3.4:-1", "1.2.3.4:5x", "[::1", "[]:5", "speaker:5004"}) {
    EXPECT_EQ(parsed(bad), "refused") << bad;
  }
}

TEST(HostAndPort, TakesUrlsAndListenersAsPeopleTypeThem) {
  const auto read = [](auto parse, const char* text, uint16_t default_port) -> std::string {
    try {
      return parse(text, default_port, "usage").text();
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  };
  const auto url = net::HostAndPort::of_url;
  const auto listener = net::HostAndPort::of_listener;
  EXPECT_EQ(read(url, "PLC_1.local/", 502), "plc_1.local:502");
  EXPECT_EQ(read(url, "[FE80::1%enP1s0]:503", 502), "[fe80::1%enP1s0]:503");
  EXPECT_EQ(read(url, "plc:0", 502), "the port must be a number from 1 to 65535");
  for (const char* bad : {"", "plc", "::1:502", "me:secret@plc", "plc/1:502", "p c:502", "[::1"}) {
    EXPECT_EQ(read(url, bad, 0), "usage") << bad;
  }
  for (const char* local : {"8081", " :8081", "LocalHost:8081"}) {
    EXPECT_EQ(read(listener, local, 0), "127.0.0.1:8081") << local;
  }
  EXPECT_EQ(read(listener, "::", 5060), "[::]:5060");
  EXPECT_EQ(read(listener, "0.0.0.0", 0), "usage");
}

}  // namespace
}  // namespace belfry::test
