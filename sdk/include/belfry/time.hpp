// Durations, and the site's clocks as stages see them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <belfry/c/stage.h>
#include <belfry/json.hpp>

namespace belfry {

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;
using LocalTime = std::chrono::local_time<Duration>;

// A handle that lasts as long as the stage that was given it.
class Zone {
 public:
  explicit Zone(const belfry_zone* raw) : raw_(raw) {}

  std::string_view name() const { return raw_->name; }

  LocalTime to_local(WallTime wall) const {
    return LocalTime(Duration(raw_->to_local(raw_->context, wall.time_since_epoch().count())));
  }

  // A time that the clocks skip gives the jump, and one that occurs twice gives the first.
  WallTime to_wall(LocalTime local) const {
    return WallTime(Duration(raw_->to_wall(raw_->context, local.time_since_epoch().count())));
  }

  // The first moment later than `after` at which the clocks reach `time_of_day`.
  WallTime next(Duration time_of_day, WallTime after) const {
    auto day = std::chrono::floor<std::chrono::days>(to_local(after));
    while (to_wall(day + time_of_day) <= after) day += std::chrono::days(1);
    return to_wall(day + time_of_day);
  }

 private:
  const belfry_zone* raw_;
};

// As people write it: 500ms, 1.5s, 1h30m.
inline std::string describe(Duration duration) {
  using namespace std::chrono_literals;
  if (duration < 0ms) return "-" + describe(-duration);
  if (duration > 0ms && duration < 1s) return std::to_string(duration.count()) + "ms";
  std::string text;
  for (const auto& [unit, letter] : {std::pair<Duration, char>{24h, 'd'}, {1h, 'h'}, {1min, 'm'}}) {
    if (duration >= unit) text += std::to_string(duration / unit) + letter;
    duration %= unit;
  }
  if (duration == 0ms && !text.empty()) return text;
  return text + to_json(static_cast<double>(duration.count()) / 1000) + 's';
}

}  // namespace belfry
