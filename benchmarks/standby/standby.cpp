// Takeovers under real keepalived, and how long a change takes to reach the standby.
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <random>
#include <set>

#include "standby/two_hosts.hpp"

namespace {

using namespace belfry;
using namespace belfry::test;
using Clock = std::chrono::steady_clock;

// Each pair mostly waits, so several run at once.
constexpr int pairs = 5;
constexpr int takeovers_of_a_pair = 20;

// `grouped` is raised by a timer, and so waits for a group commit as a device's event does.
constexpr const char* pack = R"(
[[alarm]]
id = "call"
raise = { on = "call/{n}" }
steps = [{ do = [{ action = "log", text = "{n}" }] }, { after = "1h", do = [{ action = "log", text = "late" }] }]
[[alarm]]
id = "grouped"
raise = { on = "grouped/{n}", for = "1ms" }
)";

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <class Condition>
void await(const Condition& condition, Clock::duration pause) {
  const auto start = Clock::now();
  while (!condition()) {
    if (Clock::now() - start > 30s) throw std::runtime_error("nothing happened in 30 s");
    std::this_thread::sleep_for(pause);
  }
}

// Each alarm's name, and whether it is acknowledged.
std::set<std::pair<std::string, bool>> alarms_of(const Machine& machine) {
  std::set<std::pair<std::string, bool>> all;
  const Value alarms = machine.status()["alarms"];
  for (const Value& it : alarms.items()) all.emplace(it["name"].text(), it["acknowledged"] == true);
  return all;
}

void acknowledge(const Machine& machine, const std::string& alarm) {
  machine.ask(Value::object({{"say", "ack"}, {"alarm", alarm}}));
}

struct Tally {
  std::vector<double> takeovers;
  size_t replicated = 0;
  size_t lost = 0;
  size_t lost_at_the_cut = 0;
};

void take_turns(unsigned seed, Tally& tally) {
  std::mt19937 random(seed);
  TwoHosts pair(pack);
  pair.start();
  for (int round = 0; round < takeovers_of_a_pair; ++round) {
    Machine& old = pair.active();
    Machine& heir = pair.other_than(old);
    std::this_thread::sleep_for(random() % 500 * 1ms);
    const std::string name = fmt::format("call/{}", round);
    for (const char* suffix : {"a", "b", "c"}) old.emit(name + suffix);
    acknowledge(old, fmt::format("call/{}a", round - 1));
    const auto raised = alarms_of(old);
    await([&] { return alarms_of(heir) == raised; }, 5ms);
    old.emit(name + "last");

    const auto cut = Clock::now();
    old.power_off();
    await([&] { return heir.active(); }, 20ms);
    tally.takeovers.push_back(milliseconds_since(cut));
    const auto kept = alarms_of(heir);
    tally.replicated += raised.size();
    for (const auto& alarm : raised) tally.lost += kept.contains(alarm) ? 0 : 1;
    tally.lost_at_the_cut += kept.contains({name + "last", false}) ? 0 : 1;

    old.power_on();
    old.start_belfry();
    old.start_keepalived();
    pair.settle();
    // The time that keepalived takes to leave its fault state.
    await([&] { return old.keepalived->err().find("BACKUP STATE") != std::string::npos; }, 50ms);
  }
}

void print(const char* what, std::vector<double> times, const char* goal) {
  std::ranges::sort(times);
  fmt::print("{}: median {:.1f} ms, 99th percentile {:.1f} ms, longest {:.1f} ms{}\n", what,
             times[times.size() / 2], times[(times.size() * 99 / 100) - 1], times.back(), goal);
}

void measure_window() {
  TwoHosts pair(pack);
  pair.start();
  Machine& active = pair.active();
  Machine& standby = pair.other_than(active);
  for (const std::string alarm : {"call/x", "grouped/x"}) {
    std::vector<double> times;
    for (int i = 0; i < 200; ++i) {
      const auto start = Clock::now();
      auto sender = std::async(std::launch::async, [&] { active.emit(alarm); });
      await([&] { return !standby.alarm(alarm).is_null(); }, 200us);
      times.push_back(milliseconds_since(start));
      sender.wait();
      acknowledge(active, alarm);
      await([&] { return standby.alarm(alarm).is_null(); }, 1ms);
    }
    print(alarm == "call/x" ? "from a confirmed event to the standby"
                            : "from any other event to the standby",
          times, "");
  }
}

}  // namespace

int main() {
  measure_window();
  std::vector<Tally> tallies(pairs);
  std::vector<std::future<void>> runs;
  runs.reserve(pairs);
  for (Tally& tally : tallies)
    runs.push_back(std::async(std::launch::async, take_turns, runs.size(), std::ref(tally)));
  for (auto& one : runs) one.get();

  Tally all;
  for (const Tally& tally : tallies) {
    all.takeovers.insert(all.takeovers.end(), tally.takeovers.begin(), tally.takeovers.end());
    all.replicated += tally.replicated;
    all.lost += tally.lost;
    all.lost_at_the_cut += tally.lost_at_the_cut;
  }
  print("from a power cut to the site running on the other host", all.takeovers,
        " (goal: under 5,000 ms)");
  fmt::print("{} takeovers lost {} of {} replicated alarms (goal: 0)\n", all.takeovers.size(),
             all.lost, all.replicated);
  fmt::print("and {} of the {} that were confirmed just before the cut\n", all.lost_at_the_cut,
             all.takeovers.size());
  return all.lost == 0 ? 0 : 1;
}
