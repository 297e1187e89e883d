// Reboots and clock steps, which a test cannot ask of the machine, are given as readings.
#include "runtime/host_clock.hpp"

#include <gmock/gmock.h>

#include <set>

#include <belfry/json.hpp>

#include "engine/program.hpp"

namespace belfry::test {
namespace {

constexpr WallTime noon{std::chrono::days(20000) + 12h};

Action wait_an_hour() {
  Action action;
  action.name = "wait";
  action.parameters = {{"for", Template("1h")}};
  return action;
}

Action pulse() {
  Action action;
  action.device = "door";
  action.safe_to_repeat = false;
  return action;
}

// A site that pulses a door an hour after "go".
class Boot final : public Effects {
 public:
  Boot(const Value& saved_clock, std::vector<Record> state, const HostClock::Reading& now)
      : clock(saved_clock, Engine::time_of(state), now) {
    auto program = std::make_shared<Program>();
    RuleSpec& rule = program->rules.emplace_back();
    rule.id = "r";
    rule.trigger.on.emplace_back("go");
    rule.script = std::make_shared<Script>(Script{wait_an_hour(), pulse()});
    Engine::Start start{program, {}, std::move(state)};
    clock.prepare(start);
    engine.start(std::move(start));
  }

  Boot then(const HostClock::Reading& now) {
    auto state = engine.take_changes(true);
    std::ranges::sort(state, {}, &Record::id);
    return {clock.save(engine.now()), std::move(state), now};
  }

  void request(const Request& /*request*/) override { happened.emplace_back("pulse"); }
  void withdraw(AttemptId /*id*/) override {}
  void record(const Entry& entry) override {
    if (entry.kind == Entry::Kind::error) happened.emplace_back(entry.text);
  }

  std::vector<std::string> happened;
  HostClock clock;
  Engine engine{*this, {}};
};

class Clocks : public testing::Test {
 protected:
  Clocks() { first.engine.signal("go", {}, Mode::live); }
  Boot first{{}, {}, {"first boot", 1min, noon, true}};
};

TEST_F(Clocks, WithinOneBootDowntimeIgnoresTheWallClock) {
  const Boot second = first.then({"first boot", 6min, noon + 48h, true});
  EXPECT_EQ(second.engine.now() - first.engine.now(), 5min);
  EXPECT_THAT(second.happened, testing::IsEmpty());
}

TEST_F(Clocks, WhatIsSavedChangesOnceAMinuteAndStillTellsTheDowntimeExactly) {
  std::set<std::string> saved;
  for (Duration ran = 0ms; ran < 3min; ran += 1237ms) {
    first.clock.advance(first.engine, 1min + ran, noon + ran);
    saved.insert(to_json(first.clock.save(first.engine.now())));
    EXPECT_EQ(first.then({"first boot", 1min + ran + 7ms, noon, true}).engine.now(),
              first.engine.now() + 7ms);
    EXPECT_EQ(first.then({"second boot", 5s, noon + ran + 9s, true}).engine.now(),
              first.engine.now() + 9s);
  }
  EXPECT_EQ(saved.size(), 3U);
}

TEST_F(Clocks, AfterARebootASynchronisedClockTellsTheDowntime) {
  EXPECT_THAT(first.then({"second boot", 5s, noon + 61min, true}).happened,
              testing::ElementsAre("pulse"));
}

TEST_F(Clocks, OnAStaleClockTheStepCountsAsDowntimeAndNothingUnsafeFires) {
  Boot second = first.then({"second boot", 5s, noon - 10min, false});
  EXPECT_EQ(second.engine.now(), first.engine.now());
  EXPECT_THAT(second.clock.advance(second.engine, 6s, noon + 24h),
              testing::HasSubstr("counts as downtime"));
  EXPECT_THAT(second.happened,
              testing::ElementsAre(testing::HasSubstr("the clock is not yet set")));
}

TEST_F(Clocks, WhatAStaleClockHadFallenBehindIsNoDowntime) {
  Boot second = first.then({"second boot", 5s, WallTime(), false});
  Boot third = second.then({"second boot", 5s, WallTime(), false});
  third.clock.advance(third.engine, 5s, noon + 2min);
  EXPECT_EQ(third.engine.now() - first.engine.now(), 2min);
}

TEST_F(Clocks, ALaterStepMovesOnlyTheWallClock) {
  const Duration before = first.engine.now();
  EXPECT_EQ(first.clock.advance(first.engine, 61s, noon + 2h + 1s), "the clock was set by 2h");
  EXPECT_EQ(first.engine.now() - before, 1s);
  EXPECT_EQ(first.engine.wall(), noon + 2h + 1s);
}

}  // namespace
}  // namespace belfry::test
