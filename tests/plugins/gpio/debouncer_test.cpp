#include "gpio/debouncer.hpp"

#include "support/property.hpp"

namespace belfry::gpio {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point start(1h);

TEST(Debouncer, ALevelCountsOnceItHasLastedThePeriod) {
  Debouncer debouncer(20ms, false);
  EXPECT_EQ(debouncer.due(), Clock::time_point::max());
  EXPECT_FALSE(debouncer.edge({true, start}));
  EXPECT_EQ(debouncer.due(), start + 20ms);
  EXPECT_FALSE(debouncer.reading(true, start + 19ms));
  EXPECT_EQ(debouncer.reading(true, start + 20ms), true);
  EXPECT_EQ(debouncer.due(), Clock::time_point::max());
}

TEST(Debouncer, TwoRisesInARowHideABounce) {
  Debouncer debouncer(20ms, false);
  debouncer.edge({true, start});
  debouncer.edge({true, start + 15ms});
  EXPECT_EQ(debouncer.due(), start + 35ms);
}

TEST(Debouncer, NoiseWhoseLastEdgeWasLostIsNoPress) {
  Debouncer debouncer(20ms, false);
  debouncer.edge({true, start});
  EXPECT_FALSE(debouncer.reading(false, start + 1s));
  EXPECT_FALSE(debouncer.reading(false, start + 2s));
}

TEST(Debouncer, APressWhoseEdgeWasLostCountsFromItsReading) {
  Debouncer debouncer(20ms, false);
  EXPECT_FALSE(debouncer.reading(true, start));
  EXPECT_EQ(debouncer.reading(true, start + 20ms), true);
}

TEST(Debouncer, ReportsTheLevelsThatLastedWheneverItIsRead) {
  test::check_property([] {
    const auto milliseconds = [] { return 1ms * *rc::gen::inRange(0, 40); };
    const auto period = milliseconds();
    Debouncer debouncer(period, false);
    std::vector<bool> lasted{false};
    std::vector<bool> reported{false};
    const auto take = [&](std::optional<bool> change) {
      if (change) reported.push_back(*change);
    };
    auto now = start;
    bool level = false;
    for (int left = *rc::gen::inRange(0, 50); left > 0; --left) {
      const auto length = milliseconds();
      level = !level;
      if (length >= period && level != lasted.back()) lasted.push_back(level);
      take(debouncer.edge({level, now}));
      if (const auto wait = milliseconds(); wait < length)
        take(debouncer.reading(level, now + wait));
      now += length;
    }
    take(debouncer.reading(level, now));
    RC_ASSERT(reported == lasted);
  });
}

}  // namespace
}  // namespace belfry::gpio
