// What events cost in `belfry replay`, through rules, alarms and situations, and as they grow.
#include <fmt/format.h>

#include <fstream>
#include <functional>

#include "cost.hpp"
#include "support/dice.hpp"

namespace belfry::test {
namespace {

constexpr size_t events = 600'000;

using Steps = std::function<void(std::ostream&)>;

struct Measured {
  double nanoseconds;  // for each event of `work`
  double bytes;        // after `opening`
};

Measured measure(const std::string& pack, const Steps& opening, const Steps& work) {
  const Folder folder;
  const std::string site = folder.write("site.toml", pack);
  std::ofstream steps(folder.path("steps"));
  opening(steps);
  steps.flush();
  const Cost before = cost_of({"replay", site, folder.path("steps")});
  work(steps);
  steps.flush();
  return {(cost_of({"replay", site, folder.path("steps")}).seconds - before.seconds) * 1e9 / events,
          before.bytes};
}

void put_event(std::ostream& out, std::string_view name, size_t key, size_t value) {
  out << fmt::format(R"({{"after":"1ms","signal":"{}/{}","fields":{{"value":{}}}}})", name, key,
                     value)
      << '\n';
}

// Each event goes to one of the open instances, chosen at random, and leaves it open.
void measure_growth(const char* what, const std::string& pack, const char* later_signal) {
  const auto with_open = [&](size_t count) {
    const Steps opening = [&](std::ostream& out) {
      for (size_t key = 0; key < count; ++key) put_event(out, "open", key, 1);
    };
    return measure(pack, opening, [&](std::ostream& out) {
      Dice dice(1);
      for (size_t i = 0; i < events; ++i)
        put_event(out, later_signal, dice.below(count), 1 + dice.below(9));
    });
  };
  const Measured few = with_open(100);
  const Measured many = with_open(100'000);
  fmt::print(
      "{}: an event takes {:.0f} ns with 100 open and {:.0f} ns with 100,000: {:.2f} times (goal "
      "2)\n",
      what, few.nanoseconds, many.nanoseconds, many.nanoseconds / few.nanoseconds);
  fmt::print("{}: an instance takes {:.0f} bytes (goal 1,024)\n", what,
             (many.bytes - few.bytes) / 99'900);
}

// The same job in each form: each of 1,000 doors opens and shuts, and each opening is logged once.
double door_job(const std::string& pack) {
  return measure(
             pack, [](std::ostream&) {},
             [](std::ostream& out) {
               for (size_t i = 0; i < events; ++i)
                 put_event(out, "door", i * 7919 % 1000, 1 - (i / 1000 % 2));
             })
      .nanoseconds;
}

void compare_forms() {
  const std::string log = R"([{ action = "log", text = "door {door}" }])";
  const double rule =
      door_job(R"(rule = [{ id = "r", on = "door/{door}", if = "value", do = )" + log + " }]");
  const double alarm = door_job(
      R"(alarm = [{ id = "a", raise = { on = "door/{door}", if = "value" }, steps = [{ do = )" +
      log + " }] }]");
  const double situation = door_job(
      R"(situation = [{ id = "s", detect = { sequence = [{ on = "door/{door}", if = "value" },
                                       { on = "door/{door}", if = "not value" }] }, do = )" +
      log + " }]");
  fmt::print("a rule: {:.0f} ns an event\n", rule);
  fmt::print("an alarm: {:.0f} ns, {:.2f} of a rule's speed (goal 0.33)\n", alarm, rule / alarm);
  fmt::print("a situation: {:.0f} ns, {:.2f} of a rule's speed (goal 0.33)\n", situation,
             rule / situation);
}

}  // namespace
}  // namespace belfry::test

int main() {
  using namespace belfry::test;
  measure_growth("alarms",
                 R"(alarm = [{ id = "a", raise = { on = "open/{key}", if = "value > 0" }, steps = [
    { do = { action = "log", text = "{alarm}" } }, { after = "1d", do = { action = "log", text = "{alarm}" } }] }])",
                 "open");
  measure_growth("situations", R"(situation = [{ id = "s", detect = { sequence = [
    "open/{key}", { count = "more/{key}", at_least = 1000000, within = "1d" }] } }])",
                 "more");
  compare_forms();
}
