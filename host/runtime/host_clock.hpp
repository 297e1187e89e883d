#pragma once

#include <string>

#include "engine/engine.hpp"

namespace belfry {

// Feeds the machine's clocks to the engine, and works out how long belfry was down. A Pi has no
// battery clock, so after a reboot that is not known until the clock has been synchronised.
class HostClock {
 public:
  struct Reading {
    std::string boot;  // differs at each boot
    Duration since_boot{};
    WallTime wall;
    bool synchronised = false;
  };

  static Reading read();
  static Duration since_boot();
  static WallTime wall();

  // `saved` is from `save`, or null, and `steady` is the engine's time in the same commit.
  HostClock(const Value& saved, Duration steady, Reading now);

  // Sets the clocks in `start`.
  void prepare(Engine::Start& start) const;
  // Brings a started engine up to these times. Returns what was odd about them, if anything.
  std::string advance(Engine& engine, Duration since_boot, WallTime wall);
  bool downtime_unknown() const { return downtime_unknown_; }
  void was_synchronised(Engine& engine);

  // The clocks as they stood when the engine's minute began. So most commits find this unchanged,
  // and SQLite leaves its page alone.
  Value save(Duration steady) const;

 private:
  Reading last_;
  Duration downtime_{};
  Duration behind_{};  // how far a stale clock is from even the last time that belfry knew of
  bool downtime_unknown_ = false;
};

}  // namespace belfry
