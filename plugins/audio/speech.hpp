#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "audio/sound.hpp"

namespace belfry::audio {

// A program that reads text on standard input, and writes a sound file on standard output.
struct SpeechEngine {
  std::vector<std::string> command;
  std::chrono::milliseconds timeout;

  // Throws what went wrong.
  Samples speak(std::string_view text, const std::stop_token& stop) const;
};

}  // namespace belfry::audio
