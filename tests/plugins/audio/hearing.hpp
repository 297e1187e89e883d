// Makes and judges audio with ffmpeg, and with no code of the product's.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "support/process.hpp"

namespace belfry::test {

// At 8,000 samples a second.
using Audio = std::vector<int16_t>;

// `format` is ffmpeg's name for it: mulaw, alaw, s16le or wav.
Audio decode(const std::string& bytes, const std::string& format = "mulaw");
// Writes a sine wave, in the format that the file's name and `options` ask for, and gives its path.
std::string sine_file(const std::string& path, int hertz, double seconds,
                      const Command& options = {});

struct Note {
  double hertz;
  int milliseconds;

  friend std::ostream& operator<<(std::ostream& out, const Note& note) {
    return out << note.hertz << " Hz for " << note.milliseconds << " ms";
  }
};

// The steady pitches, in order.
std::vector<Note> notes(const Audio& audio);
testing::Matcher<Note> pitch(double hertz);
testing::Matcher<Note> pitch(double hertz, int milliseconds);
int final_silence_ms(const Audio& audio);
// Whether some stretch rises and falls as espeak-ng does when it says this.
bool says(const Audio& audio, const std::string& text);

}  // namespace belfry::test
