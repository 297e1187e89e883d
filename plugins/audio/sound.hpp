// All audio in belfry is as telephones have it: one channel, 8,000 samples a second.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <future>
#include <vector>

namespace belfry::audio {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

inline constexpr int sample_rate = 8000;
inline constexpr auto frame_time = 20ms;

constexpr size_t samples_in(std::chrono::milliseconds time) {
  return static_cast<size_t>(time.count()) * (sample_rate / 1000);
}

using Samples = std::vector<int16_t>;
// What one packet carries.
using Frame = std::array<int16_t, samples_in(frame_time)>;
// Samples that may still be in the making, or the exception that says why there are none.
using Sound = std::shared_future<Samples>;

template <class Future>
bool is_ready(const Future& future) {
  return future.wait_for(0s) == std::future_status::ready;
}

// Keeps to the beat, so that errors do not add up. After a stall it starts a new beat, as a burst
// of packets would overflow the receiver.
inline Clock::time_point next_beat(Clock::time_point due, Clock::duration pause) {
  const auto now = Clock::now();
  return (now - due > 3 * frame_time ? now : due) + pause;
}

}  // namespace belfry::audio
