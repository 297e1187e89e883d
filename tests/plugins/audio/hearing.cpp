#include "plugins/audio/hearing.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace belfry::test {
namespace {

using namespace testing;

constexpr size_t frame = 160;

std::string ffmpeg(Command arguments, const std::string& input = "") {
  arguments.insert(arguments.begin(), {"ffmpeg", "-loglevel", "error", "-y"});
  const Result result = run(arguments, input);
  if (result.status != 0) throw std::runtime_error("ffmpeg: " + result.err);
  return result.out;
}

double product(std::span<const int16_t> left, std::span<const int16_t> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

std::vector<double> loudness(std::span<const int16_t> audio) {
  std::vector<double> levels;
  for (; audio.size() >= frame; audio = audio.subspan(frame)) {
    levels.push_back(std::sqrt(product(audio.first(frame), audio) / frame));
  }
  return levels;
}

// In a sine wave, a sample's two neighbours add up to 2 cos(step) times itself.
double hertz_of(std::span<const int16_t> wave) {
  const auto middle = wave.subspan(1, wave.size() - 2);
  const double neighbours = product(middle, wave) + product(middle, wave.subspan(2));
  return std::acos(neighbours / 2 / product(middle, middle)) * 4000 / std::numbers::pi;
}

}  // namespace

Audio decode(const std::string& bytes, const std::string& format) {
  Command arguments{"-f", format, "-i", "-", "-ar", "8000", "-f", "s16le", "-"};
  if (format != "wav") arguments.insert(arguments.begin(), {"-ar", "8000"});
  const std::string raw = ffmpeg(arguments, bytes);
  Audio audio(raw.size() / 2);
  raw.copy(reinterpret_cast<char*>(audio.data()), 2 * audio.size());
  return audio;
}

std::string sine_file(const std::string& path, int hertz, double seconds, const Command& options) {
  Command arguments{"-f", "lavfi", "-i", fmt::format("sine={}:d={}", hertz, seconds)};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.push_back(path);
  ffmpeg(arguments);
  return path;
}

std::vector<Note> notes(const Audio& audio) {
  std::vector<Note> found{{0, 0}};
  const auto levels = loudness(audio);
  for (size_t i = 0; i < levels.size(); ++i) {
    const double hertz = levels[i] < 100 ? 0 : hertz_of(std::span(audio).subspan(i * frame, frame));
    if (std::abs(hertz - found.back().hertz) > hertz / 40) found.push_back({hertz, 0});
    found.back().milliseconds += 20;
  }
  std::erase_if(found, [](const Note& note) { return note.hertz == 0 || note.milliseconds < 80; });
  return found;
}

Matcher<Note> pitch(double hertz) { return Field(&Note::hertz, DoubleNear(hertz, hertz / 30)); }

Matcher<Note> pitch(double hertz, int milliseconds) {
  return AllOf(pitch(hertz),
               Field(&Note::milliseconds, AllOf(Ge(milliseconds - 40), Le(milliseconds + 40))));
}

int final_silence_ms(const Audio& audio) {
  size_t end = audio.size();
  while (end > 0 && std::abs(audio[end - 1]) <= 8) --end;
  return static_cast<int>((audio.size() - end) / 8);
}

bool says(const Audio& audio, const std::string& text) {
  const Audio spoken = decode(run({"espeak-ng", "-s", "155", "--stdout", text}).out, "wav");
  const auto wanted = loudness(spoken);
  const auto dot = [&](const double* left, const double* right) {
    return std::inner_product(left, left + wanted.size(), right, 0.0);
  };
  const auto heard = loudness(audio);
  for (size_t start = 0; start + wanted.size() <= heard.size(); ++start) {
    const double* stretch = &heard[start];
    const double scale = std::sqrt(dot(stretch, stretch) * dot(wanted.data(), wanted.data()));
    if (dot(stretch, wanted.data()) > 0.98 * scale) return true;
  }
  return false;
}

}  // namespace belfry::test
