#include "plan.hpp"

#include <fmt/format.h>

namespace belfry::test {
namespace {

Duration period(Dice& dice) { return one_of(dice, {5s, 30s, 3min, 1h, 36h}); }

std::string held_output(Dice& dice) {
  return dice.pick({"p/horn", "q/horn", "p/lamp{k}", "q/lamp{k}"});
}

Deed random_deed(Dice& dice) {
  Deed deed;
  deed.kind = dice.one_in(3) ? Deed::Kind::send : static_cast<Deed::Kind>(dice.below(4));
  deed.device = dice.pick({"p", "q"});
  deed.to = {"x"};
  deed.length = one_of(dice, {1s, 10s, 2min});
  deed.background = dice.one_in(5);
  if (dice.one_in(4)) deed.expires = one_of(dice, {20s, 5min});
  if (dice.one_in(4)) {
    deed.fallback = dice.pick({"p", "q"});
    return deed;
  }
  if (dice.one_in(3)) deed.to.emplace_back("y");
  if (deed.kind == Deed::Kind::send && dice.one_in(4)) deed.retry = {5s, 2min};
  return deed;
}

void fill(Response& response, Dice& dice) {
  response.deeds.resize(dice.below(4));
  for (Deed& deed : response.deeds) deed = random_deed(dice);
}

Response random_response(Dice& dice, const std::string& owner, const char* part = "") {
  Response response{owner, owner + part, {}};
  fill(response, dice);
  return response;
}

std::string quoted(Duration length) { return fmt::format("'{}ms'", length.count()); }

std::string toml_of(const Deed& deed, const std::string& what) {
  if (deed.kind == Deed::Kind::wait) return "action = 'wait', for = " + quoted(deed.length);
  std::string keys = fmt::format("background = {}, timeout = '20s', expires = {}, ",
                                 deed.background, quoted(deed.expires));
  if (deed.kind == Deed::Kind::pulse) {
    return keys + fmt::format("action = '{}.pulse', output = 'door{{k}}', for = {}", deed.device,
                              quoted(deed.length));
  }
  keys += fmt::format("action = '{}', what = '{}', to = ['{}']", deed.action(), what,
                      fmt::join(deed.to, "', '"));
  if (!deed.retry.empty())
    keys += fmt::format(", retry = [{}, {}]", quoted(deed.retry[0]), quoted(deed.retry[1]));
  if (deed.fallback.empty()) return keys;
  return keys + fmt::format(", fallback = {{ action = '{}.send', what = '{}', to = 'spare' }}",
                            deed.fallback, what);
}

std::string toml_of(const Response& response) {
  std::string list = fmt::format("[\n  {{ action = 'log', text = '{} {{n}}' }},\n", response.name);
  for (size_t i = 0; i < response.deeds.size(); ++i) {
    list += fmt::format("  {{ {} }},\n",
                        toml_of(response.deeds[i], fmt::format("{} {{n}} {}", response.name, i)));
  }
  return list + "]\n";
}

}  // namespace

Duration one_of(Dice& dice, std::initializer_list<Duration> choices) {
  return choices.begin()[dice.below(choices.size())];
}

// A braced list is evaluated in order, so a seed gives the same plan with every compiler.
Plan::Plan(Dice& dice) : situation(random_response(dice, "pair")) {
  for (const char* id : {"r0", "r1", "r2"}) {
    rules.push_back({dice.pick({"a", "b"}), dice.pick({"none", "single", "device"}), period(dice),
                     true, random_response(dice, id)});
  }
  for (const char* id : {"leak", "smoke"}) {
    alarms.push_back({id, held_output(dice), dice.one_in(2), one_of(dice, {10s, 10min}),
                      random_response(dice, id, "-step"), random_response(dice, id, "-clear")});
  }
}

void Plan::edit(Dice& dice) {
  const size_t moved = dice.below(rules.size());
  std::swap(rules[0], rules[moved]);
  for (RulePlan& rule : rules) {
    if (dice.one_in(3)) rule.period = period(dice);
    if (dice.one_in(3)) fill(rule.response, dice);
    rule.enabled = !dice.one_in(6);
  }
  for (AlarmPlan& alarm : alarms) {
    if (dice.one_in(4)) alarm.holds = held_output(dice);
    if (dice.one_in(4)) fill(alarm.on_clear, dice);
  }
  if (dice.one_in(3)) fill(situation, dice);
}

std::string Plan::toml() const {
  std::string text = R"~(site.timezone = 'UTC'
device = { p.type = 'witness', q.type = 'witness' }
points.total = 0
[[rule]]
id = 'stop'
on = 'stop'
do = { action = 'cancel', rule = 'r0' }
[[rule]]
id = 'count'
on = 'count'
do = [
  { action = 'set', point = 'total', value = "{point('total') + 1}" },
  { action = 'log', text = "count {point('total')}" },
]
[[situation]]
id = 'pair'
detect.sequence = ['first/{k}', 'second/{k}']
do = )~" + toml_of(situation);
  for (const RulePlan& rule : rules) {
    text += fmt::format("[[rule]]\nid = '{}'\non = '{}/{{k}}'\nenabled = {}\nrecency.type = '{}'\n",
                        rule.response.owner, rule.signal, rule.enabled, rule.recency);
    if (rule.recency != "none") text += "recency.period = " + quoted(rule.period) + '\n';
    text += "do = " + toml_of(rule.response);
  }
  for (const AlarmPlan& alarm : alarms) {
    text += fmt::format(
        "[[alarm]]\nid = '{0}'\nraise = {{ on = '{0}/{{k}}', if = 'value' }}\nhold.'{1}' = '{2}'\n"
        "on_clear = {3}[[alarm.steps]]\ndo = {4}[[alarm.steps]]\nafter = {5}\n"
        "do = {{ action = 'log', text = 'escalated {{alarm}}' }}\n",
        alarm.id, alarm.holds, alarm.holds_until_ack ? "ack" : "clear", toml_of(alarm.on_clear),
        toml_of(alarm.step), quoted(alarm.escalates_after));
  }
  return text;
}

}  // namespace belfry::test
