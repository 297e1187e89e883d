// How long each command takes, on a small site and on one with a large pack, state and journal.
#include <fmt/format.h>

#include "cost.hpp"
#include "plugins/mqtt/mosquitto.hpp"

namespace belfry::test {
namespace {

using Times = std::vector<std::pair<std::string, double>>;

std::string pack(const Mosquitto& broker, size_t rules) {
  std::string text = broker.device() + R"(subscribe = ["in/#"]
[[rule]]
id = "marks"
on = "bus/in/mark"
recency = { type = "device", key = "value", period = "1d" }
do = { action = "log", text = "{value}" }
[[alarm]]
id = "call"
raise = "bus/in/call"
clear = "reset"
key = "value"
steps = [{ after = "1d", do = { action = "log", text = "{alarm}" } }]
)";
  for (size_t i = 0; i < rules; ++i) {
    text += fmt::format(
        "[[rule]]\nid = 'r{0}'\non = 'door/{0}'\nif = 'value != 0'\nrecency = {{ type = 'single', "
        "period = '1s' }}\ndo = {{ action = 'bus.publish', topic = 'out/{0}' }}\n",
        i);
  }
  for (size_t i = 0; i < rules; i += 100) {
    text += fmt::format(
        "[[test]]\nname = 't{0}'\nsteps = [{{ signal = 'door/{0}', fields.value = 1, "
        "expect = {{ rule = 'r{0}' }} }}]\n",
        i);
  }
  return text;
}

void fill(const Mosquitto& broker, const LiveSite& site, size_t marks) {
  if (!eventually([&] { return site.online("bus"); })) throw std::runtime_error("no broker");
  for (size_t first = 0; first < marks; first += 10'000) {
    std::vector<std::string> values;
    for (size_t i = first; i < std::min(marks, first + 10'000); ++i)
      values.push_back(std::to_string(i));
    if (first == 0) broker.publish_each("in/call", values);
    broker.publish_each("in/mark", values);
  }
  if (!eventually([&] { return site.status()["counts"]["marks"] == marks; }))
    throw std::runtime_error("the site did not fill");
}

Times measure(size_t rules, size_t marks) {
  const Mosquitto broker;
  LiveSite site(pack(broker, rules));
  fill(broker, site, marks);
  Times times;
  const std::string file = site.folder().path("site.toml");
  for (const Command& it : {Command{"check", file}, {"test", file}, {"plugins"}, {"schema"}})
    times.emplace_back(it[0], cost_of(it, 3).wall_seconds);
  for (Command it : {Command{"emit", "door/1", "value=1"},
                     {"status"},
                     {"log"},
                     {"log", "--text", "absent"},
                     {"log", "--steps"},
                     {"explain", "bus/in/call"},
                     {"activity"},
                     {"ack", "call/1"},
                     {"shelve", "call/2", "--for", "1h"},
                     {"rules"},
                     {"forms"},
                     {"show", "site.toml"},
                     {"reload"},
                     {"edit", "disable", "marks"},
                     {"undo"}}) {
    const std::string label = fmt::format("{}", fmt::join(it, " "));
    const int rounds = it[0] == "ack" || it[0] == "edit" || it[0] == "undo" ? 1 : 3;
    it.insert(it.end(), {"--state", site.folder().path("state")});
    times.emplace_back(label, cost_of(it, rounds).wall_seconds);
  }
  const Stopwatch stopping;
  site.stop();
  times.emplace_back("a stop", stopping.seconds());
  const Stopwatch starting;
  site.start();
  times.emplace_back("a start, until it answers", starting.seconds());
  return times;
}

}  // namespace
}  // namespace belfry::test

int main() {
  const auto small = belfry::test::measure(10, 100);
  const auto large = belfry::test::measure(10'000, 100'000);
  fmt::print("Small: 10 rules, 100 marks and 100 alarms. Large: 10,000, 100,000 and 10,000.\n");
  for (size_t i = 0; i < small.size(); ++i) {
    fmt::print("{:28} {:8.1f} ms {:8.1f} ms\n", small[i].first, small[i].second * 1e3,
               large[i].second * 1e3);
  }
}
