// What an event costs in `belfry replay`, for packs of many shapes, each small and large.
#include <fmt/format.h>

#include <fstream>
#include <functional>

#include "cost.hpp"
#include "floods/gauges.hpp"
#include "support/dice.hpp"

namespace belfry::test {
namespace {

constexpr size_t most_events = 200'000;
constexpr size_t most_bytes = 40'000'000;

using Events = std::function<std::string(Dice&)>;  // the members of one step

std::string rule(const std::string& keys, const std::string& text = "x") {
  return "[[rule]]\nid = 'r#'\n" + keys + "\ndo = { action = 'log', text = \"" + text + "\" }\n";
}

std::string signal(const std::string& name, const std::string& fields = "{}") {
  return fmt::format(R"("signal":"{}","fields":{})", name, fields);
}

void measure(const std::string& label, const std::string& site, const Events& events) {
  const Folder folder;
  const Cost loading = cost_of({"replay", site, folder.write("steps", "")}, 3);
  std::ofstream steps(folder.path("steps"));
  Dice dice(1);
  size_t count = 0;
  for (;
       count < most_events && std::cmp_less(static_cast<std::streamoff>(steps.tellp()), most_bytes);
       ++count)
    steps << R"({"after":"100ms",)" << events(dice) << "}\n";
  steps.close();
  const Cost all = cost_of({"replay", site, folder.path("steps")}, 3);
  fmt::print("{:46} {:9.1f} {:12.2f}\n", label, loading.wall_seconds * 1e3,
             (all.seconds - loading.seconds) * 1e6 / static_cast<double>(count));
}

void measure_pack(const std::string& label, const std::string& pack, const Events& events) {
  const Folder folder;
  measure(label, folder.write("site.toml", pack), events);
}

void measure_patterns(size_t size) {
  measure_pack(fmt::format("{} rules with a condition and a mark", size),
               times(size, rule("on = 'in/r#/*'\nif = 'value > 0'\n"
                                "recency = { type = 'device', period = '1m' }")),
               [&](Dice& dice) {
                 return signal(fmt::format("in/r{}/d{}", dice.below(size), dice.below(1000)),
                               fmt::format(R"({{"value":{}}})", dice.below(5)));
               });
  measure_pack(fmt::format("{} rules of three wildcard patterns", size),
               times(size, rule("on = ['*/{a}/room#/**', 'w#x{b}/*/*/end', '{c}/*/*/{d}_#']")),
               [&](Dice& dice) {
                 return signal(fmt::format("w{}xq/floor/room{}/{}", dice.below(size),
                                           dice.below(size), dice.pick({"end", "t_7", "other"})));
               });
  measure_pack(fmt::format("a lookup of {} entries, in a template", size),
               "[lookup.rooms]\n" + times(size, "r# = 'Room #'\n") +
                   rule("on = 'in/{room}'", "{lookup('rooms', room)} at {time('%H:%M')}"),
               [&](Dice& dice) { return signal(fmt::format("in/r{}", dice.below(size))); });
}

void measure_conditions(size_t size) {
  const Events readings = [&](Dice& dice) {
    return signal("in", fmt::format(R"({{"a":{},"b":"k{}"}})", dice.below(size), dice.below(size)));
  };
  measure_pack(
      fmt::format("an expression of {} terms", size),
      rule("on = 'in'\nif = \"" + times(size, "(a * 2 == # and b != 'k#') or ") + "false\""),
      readings);
  measure_pack(fmt::format("`in` a list of {}", size),
               rule("on = 'in'\nif = \"b in [" + times(size, "'k#', ") + "'z']\""), readings);
  measure_pack(fmt::format("{} rules on one signal, each with a regex", size / 5),
               times(size / 5, rule("on = 'in'\nif = \"match(b, '^k(#)$') != null\"")), readings);
  measure_pack(fmt::format("{} rules on one signal, each with hours", size / 5),
               times(size / 5, rule("on = 'in'\nrequire = { type = 'schedule', days = 'sun', "
                                    "from = '09:00', to = '17:00' }")),
               readings);
}

void measure_payload(size_t members) {
  const std::string fields =
      "{" + times(members, R"("sensor#":{"value":#.5,"unit":"C"},)") + R"("ok":1})";
  measure_pack(fmt::format("a payload of {} bytes, passed on", fields.size()),
               rule("on = 'in'\nif = 'sensor0.value > 0'", "{fields}"),
               [&](Dice&) { return signal("in", fields); });
}

void measure_sites() {
  const auto point = [](const std::string& name, const std::string& value) {
    return fmt::format(R"("point":"{}","value":{})", name, value);
  };
  measure("rules/school", RULES_FOLDER "/school", [&](Dice& dice) {
    const size_t room = dice.below(60);
    if (dice.one_in(100)) return signal(fmt::format("bus/help/{}", room));
    if (dice.one_in(3))
      return signal(fmt::format("bus/pendants/{}/status", room), R"({"battery":80})");
    if (dice.one_in(2)) return signal(fmt::format("bus/motion/{}", room));
    return point(fmt::format("bus/doors/{}", room), dice.pick({R"("open")", R"("shut")"}));
  });
  measure("rules/care-home", RULES_FOLDER "/care-home", [&](Dice& dice) {
    const size_t bed = dice.below(60);
    if (dice.one_in(20))
      return signal(fmt::format("phones/dial/{}{}/101", dice.pick({"55", "56"}), bed));
    if (dice.one_in(5)) return point("bus/fridge/temperature", dice.pick({"4.1", "4.2", "5"}));
    return point(fmt::format("bus/beds/{}", bed), dice.pick({R"("in")", R"("out")"}));
  });
  measure("rules/plant-room", RULES_FOLDER "/plant-room", [&](Dice& dice) {
    if (dice.one_in(50)) return point("plant/boiler1_fault", dice.pick({"true", "false"}));
    return point(dice.pick({"plant/sump_level", "plant/inside", "plant/outside"}),
                 std::to_string(dice.below(90)));
  });
}

}  // namespace
}  // namespace belfry::test

int main() {
  using namespace belfry::test;
  fmt::print("{:46} {:>9} {:>12}\n", "", "load, ms", "an event, µs");
  for (const size_t size : {10, 10'000}) measure_patterns(size);
  for (const size_t size : {10, 500}) measure_conditions(size);
  for (const size_t members : {3, 3000}) measure_payload(members);
  measure_sites();
}
