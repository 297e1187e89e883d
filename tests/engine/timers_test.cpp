#include "engine/base/timers.hpp"

#include <gtest/gtest.h>

#include <list>
#include <map>

#include "support/dice.hpp"

namespace belfry::test {
namespace {

struct Ringer {
  Ringer(Timers& timers, const Ringer*& last)
      : rung(last), timer(timers, this, Calls<&Ringer::ring>()) {}
  void ring() const { rung = this; }

  const Ringer*& rung;
  Timer timer;
};

TEST(Timers, FireByTimeAndThenInTheOrderInWhichTheyWereSet) {
  Dice dice(7);
  Timers timers;
  const Ringer* rung = nullptr;
  std::list<Ringer> ringers;
  for (int i = 0; i < 50; ++i) ringers.emplace_back(timers, rung);
  std::multimap<Duration, const Ringer*> model;
  for (int move = 0; move < 5000; ++move) {
    Ringer& ringer =
        *std::next(ringers.begin(), static_cast<ptrdiff_t>(dice.below(ringers.size())));
    std::erase_if(model, [&](const auto& it) { return it.second == &ringer; });
    ringer.timer.cancel();
    if (!dice.one_in(4)) {
      ringer.timer.set_after(Duration(dice.below(10)));
      model.emplace(ringer.timer.due(), &ringer);
    }
    if (model.empty() || !dice.one_in(3)) continue;
    ASSERT_TRUE(timers.fire_next(Duration::max()));
    ASSERT_EQ(timers.now(), model.begin()->first);
    ASSERT_EQ(rung, model.begin()->second);
    model.erase(model.begin());
  }
}

}  // namespace
}  // namespace belfry::test
