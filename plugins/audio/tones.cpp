#include "audio/tones.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace belfry::audio {
namespace {

struct Note {
  double from_hertz;  // 0 is a rest
  double to_hertz;
  std::chrono::milliseconds length;
  double decay = 0;  // a second, in nepers
};

Sound synthesise(const std::vector<Note>& notes, int times = 1) {
  constexpr double peak = 16000;
  constexpr double ramp = samples_in(4ms);  // without it, each edge clicks
  Samples samples;
  for (size_t played = 0; played < notes.size() * times; ++played) {
    const Note& note = notes[played % notes.size()];
    const auto size = static_cast<double>(samples_in(note.length));
    double phase = 0;
    for (size_t i = 0; i < samples_in(note.length); ++i) {
      const auto at = static_cast<double>(i);
      const double edge = std::min({1.0, at / ramp, (size - at) / ramp});
      const double level = peak * edge * std::exp(-note.decay * at / sample_rate);
      samples.push_back(static_cast<int16_t>(level * std::sin(phase)));
      const double hertz = std::lerp(note.from_hertz, note.to_hertz, at / size);
      phase += 2 * std::numbers::pi * hertz / sample_rate;
    }
  }
  std::promise<Samples> made;
  made.set_value(std::move(samples));
  return made.get_future();
}

const std::map<std::string_view, Sound>& tones() {
  static const std::map<std::string_view, Sound> all{
      {"alert", synthesise({{960, 960, 240ms}, {720, 720, 240ms}}, 3)},
      {"beep", synthesise({{1000, 1000, 400ms}})},
      {"bell", synthesise({{880, 880, 1s, 2.5}}, 3)},
      {"chime", synthesise({{784, 784, 400ms, 3}, {622, 622, 800ms, 3}})},
      {"confirm", synthesise({{660, 660, 160ms}, {880, 880, 240ms}})},
      {"refuse", synthesise({{440, 440, 160ms}, {0, 0, 120ms}}, 3)},
      {"siren", synthesise({{500, 1200, 1s}}, 3)},
  };
  return all;
}

}  // namespace

std::vector<const char*> tone_names() {
  std::vector<const char*> names;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each is a whole literal
  for (const auto& [name, sound] : tones()) names.push_back(name.data());
  return names;
}

Sound tone(std::string_view name) { return tones().at(name); }

}  // namespace belfry::audio
