#include "audio/playback.hpp"

#include <algorithm>

#include "audio/tones.hpp"

namespace belfry::audio {

Playback::Playback(Programme programme)
    : programme_(std::move(programme)), silence_(samples_in(programme_.lead_in)) {}

std::optional<Frame> Playback::next() {
  Frame frame{};
  while (silence_ == 0) {
    if (complete() || programme_.sounds.empty()) return std::nullopt;
    if (!is_ready(programme_.sounds[part_])) return frame;
    const Samples& samples = samples_of(part_);
    const size_t count = std::min(frame.size(), samples.size() - position_);
    std::copy_n(samples.data() + position_, count, frame.data());
    position_ += count;
    if (position_ == samples.size()) end_part();
    if (count > 0) {
      sounded_ = true;
      return frame;
    }
  }
  silence_ -= std::min(silence_, frame.size());
  return frame;
}

const Samples& Playback::samples_of(size_t part) {
  static const Samples nothing;
  Sound& sound = programme_.sounds[part];
  try {
    return sound.get();
  } catch (const std::exception& error) {
    if (fault_.empty()) fault_ = error.what();
  }
  if (sounded_ || part + 1 < programme_.sounds.size()) return nothing;
  sound = tone("chime");
  return sound.get();
}

void Playback::end_part() {
  const bool left_out = position_ == 0;
  position_ = 0;
  if (++part_ < programme_.sounds.size()) {
    silence_ = left_out ? 0 : samples_in(200ms);
    return;
  }
  part_ = 0;
  ++round_;
  silence_ = samples_in(complete() ? programme_.tail : programme_.between_rounds);
}

}  // namespace belfry::audio
