#include "runtime/host_clock.hpp"

#include <sys/timex.h>

#include <ctime>
#include <fstream>

#include "language/spelling.hpp"

namespace belfry {
namespace {

// The loop turns at least once a second, so a longer gap means that the process stood still.
constexpr Duration longest_turn = 10s;
// The two clocks are read one after the other, and so seem to drift a little.
constexpr Duration smallest_step = 250ms;

}  // namespace

Duration HostClock::since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::floor<Duration>(std::chrono::seconds(now.tv_sec) +
                                      std::chrono::nanoseconds(now.tv_nsec));
}

WallTime HostClock::wall() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

HostClock::Reading HostClock::read() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  ntptimeval ignored{};
  return {boot, since_boot(), wall(), ntp_gettime(&ignored) != TIME_ERROR};
}

HostClock::HostClock(const Value& saved, Duration steady, Reading now) : last_(std::move(now)) {
  if (saved.is_null()) return;
  // Formats 1 and 2 have the clocks of the commit itself.
  const Duration into_minute = saved["by_the_minute"].boolean() ? steady % 1min : 0ms;
  const auto then = [&](const char* clock) {
    return Duration(saved[clock].integer()) + into_minute;
  };
  const bool same_boot = saved["boot"] == last_.boot;
  const bool by_wall = !same_boot || saved["downtime_unknown"].boolean();
  if (same_boot) downtime_ = last_.since_boot - then("since_boot");
  const Duration wall_gap = last_.wall - WallTime(then("wall"));
  if (by_wall) downtime_ = std::max(downtime_, wall_gap);
  downtime_ = std::max(downtime_, 0ms);
  downtime_unknown_ = by_wall && !last_.synchronised;
  if (downtime_unknown_) behind_ = downtime_ - wall_gap;
}

void HostClock::prepare(Engine::Start& start) const {
  start.wall = last_.wall;
  start.downtime = downtime_;
  start.downtime_unknown = downtime_unknown_;
}

std::string HostClock::advance(Engine& engine, Duration since_boot, WallTime wall) {
  const Duration gap = since_boot - std::exchange(last_.since_boot, since_boot);
  if (gap > longest_turn) {
    engine.skip(gap, last_.wall = wall);
    return "belfry stood still for " + describe(gap) + ", which counts as downtime";
  }
  last_.wall += gap;
  engine.advance_to(engine.now() + gap);

  const Duration step = wall - last_.wall;
  if (std::chrono::abs(step) < smallest_step) return "";
  last_.wall = wall;
  const Duration downtime = step - behind_;
  if (step > 0ms) behind_ = std::max(-downtime, 0ms);
  if (downtime_unknown_ && downtime > 0ms) {
    engine.skip(downtime, wall);
    return "the clock was set by " + describe(step) + ", of which " + describe(downtime) +
           " counts as downtime";
  }
  engine.set_wall(wall);
  return "the clock was set by " + describe(step);
}

void HostClock::was_synchronised(Engine& engine) {
  downtime_unknown_ = false;
  behind_ = {};
  engine.downtime_is_known();
}

Value HostClock::save(Duration steady) const {
  const Duration into_minute = steady % 1min;
  return Value::object({{"boot", last_.boot},
                        {"since_boot", (last_.since_boot - into_minute).count()},
                        {"wall", (last_.wall + behind_ - into_minute).time_since_epoch().count()},
                        {"by_the_minute", true},
                        {"downtime_unknown", downtime_unknown_}});
}

}  // namespace belfry
