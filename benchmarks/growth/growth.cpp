// What ten times as much of each thing costs a running belfry, in processor time and peak memory.
//
//   growth [NAME]
#include <fmt/format.h>

#include "cost.hpp"
#include "floods/gauges.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

enum class Phase : uint8_t {
  work,    // from the launch until the last event has been handled
  start,   // a second launch, with the state of the first
  reload,  // the loop's own share of one, during which no event is handled
};

struct Growth {
  const char* name;
  size_t size;  // of a large site; ten times as much is measured, and a hundred times
  std::string (*pack)(size_t);
  Phase phase = Phase::work;
};

std::string hose(size_t count, const std::string& more = "") {
  return fmt::format("[device.in]\ntype = 'hose'\ncount = {}\n{}\n", count, more);
}

std::string rule(const std::string& id, const std::string& on, const std::string& rest) {
  return fmt::format("[[rule]]\nid = '{}'\non = '{}'\n{}\n", id, on, rest);
}

std::string rules(size_t count) {
  return hose(count) + times(count, rule("r#", "in/n/#", R"(if = 'at > #'
recency = { type = 'device', period = '1h' }
do = { action = 'log', text = 'at {at}' })"));
}

std::string keys(size_t count) {
  return hose(count) + rule("r", "in/n/*", R"(recency = { type = 'device', period = '1h' }
do = { action = 'wait', for = '1h' }
[[alarm]]
id = 'a'
raise = 'in/n/{n}'
[[situation]]
id = 's'
detect.sequence = [{ on = 'in/n/{n}' }, { after = '1h' }])");
}

constexpr auto growths = std::to_array<Growth>({
    {"rules", 500, rules},
    {"lookups", 1000,
     [](size_t n) {
       return hose(n) +
              rule("r", "in/n/{n}", R"(do = { action = 'log', text = "{lookup('l', n)}" })") +
              "[lookup.l]\n" + times(n, "# = 'room #'\n");
     }},
    {"keys", 1000, keys},
    {"payloads", 10'000,
     [](size_t n) {
       return hose(200, fmt::format("bytes = {}", n)) +
              rule("r", "in/n/*", "do = { action = 'log', text = '{len(upper(padding))}' }");
     }},
    {"queues", 1000,
     [](size_t n) {
       return hose(n) + "[device.slow]\ntype = 'drain'\ntakes = '1h'\n" +
              rule("r", "in/n/{n}", "do = { action = 'slow.take_in_turn', to = '{n}' }") +
              rule("stop", "stop", "do = { action = 'cancel', rule = 'r' }");
     }},
    {"points", 1000, [](size_t n) { return hose(n, "as = 'reports'"); }},
    {"recipients", 100,
     [](size_t n) { return hose(0) + "[lookup.l]\nall = [" + times(n, "'#',") + "]\n"; }},
    {"state", 1000, keys, Phase::start},
    {"reload-rules", 500, rules, Phase::reload},
    {"reload-keys", 1000, keys, Phase::reload},
});

struct Spent {
  double milliseconds = 1e9;
  double mebibytes = 1e9;
};

// The work ends when the rule `end` has reached everyone in lookup l's `all`, and left its note.
Spent measure(const Growth& growth, size_t size) {
  const Folder folder;
  const std::string pack = fmt::format(R"({}
[device.out]
type = "drain"
takes = "0s"
file = "{}"
[[rule]]
id = "end"
on = "in/end"
do = [{{ action = "out.take_in_turn", to = "{{lookup('l' ~ '', 'all') ?? 0}}" }}, {{ action = "out.take_once", at = 1 }}])",
                                       growth.pack(size), folder.path("end"));
  LiveSite site(pack);
  if (!eventually([&] { return !read_file(folder.path("end")).empty(); }, 120s))
    throw std::runtime_error("the work did not end");
  // Each waits for a commit, or a small case could be over before any of it was stored.
  for (const char* signal : {"stored", "stop"}) site.emit(signal);
  pid_t pid = site.process().pid();
  double seconds = processor_seconds(pid);
  if (growth.phase == Phase::start) {
    site.stop();
    site.folder().write("site.toml", growth.pack(0));
    site.start();
    pid = site.process().pid();
    seconds = processor_seconds(pid);
  } else if (growth.phase == Phase::reload) {
    const double before = main_thread_seconds(pid);
    if (site.reload(pack).status != 0) throw std::runtime_error("the reload was refused");
    seconds = main_thread_seconds(pid) - before;
  }
  const Spent cost{seconds * 1000, mebibytes_of(pid, "VmHWM:")};
  site.kill();
  return cost;
}

Spent least_of_three(const Growth& growth, size_t size) {
  Spent least;
  for (int round = 0; round < 3; ++round) {
    const Spent cost = measure(growth, size);
    least = {std::min(least.milliseconds, cost.milliseconds),
             std::min(least.mebibytes, cost.mebibytes)};
  }
  return least;
}

}  // namespace
}  // namespace belfry::test

int main(int count, char** words) try {
  using namespace belfry::test;
  fmt::print(
      "Goal: at ten times the size, at most ten times the cost.\n"
      "                  size  processor time, ms: at 1, 10 and 100 times   memory, MiB\n");
  for (const Growth& growth : growths) {
    if (count > 1 && std::string_view(words[1]) != growth.name) continue;
    const auto at = [&](size_t factor) { return least_of_three(growth, growth.size * factor); };
    const std::array spent{at(1), at(10), at(100)};
    fmt::print("{:<14}{:>8}", growth.name, growth.size);
    for (const auto cost : {&Spent::milliseconds, &Spent::mebibytes}) {
      fmt::print("{:>10.1f}{:>8.1f}{:>8.1f}  x{:<5.1f}x{:<5.1f}", spent[0].*cost, spent[1].*cost,
                 spent[2].*cost, spent[1].*cost / spent[0].*cost, spent[2].*cost / spent[1].*cost);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
