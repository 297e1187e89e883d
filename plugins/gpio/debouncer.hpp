// Decides which levels lasted long enough to count. libgpiod 1.6 cannot ask the kernel to.
//
// It goes by the edges' own times, so a press counts even if it is over before belfry reads it.
#pragma once

#include <optional>

#include "chip.hpp"

namespace belfry::gpio {

class Debouncer {
 public:
  Debouncer(Clock::duration period, bool level)
      : period_(period), last_{level, {}}, settled_(level) {}

  // Each of these two returns the new settled level, if there is one.
  std::optional<bool> edge(const Edge& edge) {
    const auto change = settle(edge.at);
    last_ = edge;
    return change;
  }

  // A reading made while no edge waits. If it is a surprise, edges were lost at an unknown time.
  std::optional<bool> reading(bool level, Clock::time_point now) {
    if (level != last_.level) last_ = {level, now};
    return settle(now);
  }

  // When a reading could next settle a change.
  Clock::time_point due() const {
    return last_.level == settled_ ? Clock::time_point::max() : last_.at + period_;
  }

 private:
  std::optional<bool> settle(Clock::time_point now) {
    if (now < due()) return std::nullopt;
    settled_ = last_.level;
    return settled_;
  }

  Clock::duration period_;
  Edge last_;
  bool settled_;
};

}  // namespace belfry::gpio
