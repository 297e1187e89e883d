#include <thread>

#include "command.hpp"
#include "entries.hpp"
#include "language/operators.hpp"
#include "language/spelling.hpp"
#include "language/suggest.hpp"
#include "site_client.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

constexpr int64_t page = 1000;

// An input from outside as a step for `belfry replay`; null for what the engine made itself.
Value step_of(const Value& entry) {
  Value step = Value::object({{"at", entry["at"]}});
  if (entry["kind"] == "command") {
    for (const auto& [name, value] : entry["with"].members()) {
      if (!value.is_null()) step.add(name, value);
    }
  } else if (entry["from"] == "outside") {
    step.add("signal", entry["signal"]);
    if (entry["fields"].size() != 0) step.add("fields", entry["fields"]);
  } else if (entry["from"] == "point") {
    step.add("point", entry["signal"]);
    step.add("value", entry["fields"]["value"]);
    if (entry["kind"] == "report" && !entry["fields"]["value"].is_null()) step.add("initial", true);
  } else {
    return {};
  }
  if (entry["mode"] == "drill") step.add("mode", "drill");
  return step;
}

void print_entry(const Value& entry, const Value& given) {
  if (given["--steps"].boolean()) {
    if (const Value step = step_of(entry); !step.is_null()) print_json(step);
  } else if (given["--json"].boolean()) {
    print_json(entry);
  } else {
    std::string line = describe_entry(entry);
    for (const Value& reason : entry["why"].items()) line += "; " + describe_reason(reason);
    print(line);
  }
}

Value question_for(const Value& given) {
  const std::vector<std::string> kinds{"event", "report", "command", "action",
                                       "done",  "error",  "note"};
  const Value& kind = given["--kind"];
  if (!kind.is_null() && std::ranges::count(kinds, kind.text()) == 0)
    throw UsageError(unknown("kind", kind.text(), kinds));
  return Value::object(
      {{"say", "log"}, {"kind", kind}, {"rule", given["--rule"]}, {"signal", given["--signal"]}});
}

// The id after which the last `count` entries come.
int64_t start_of_last(int64_t count, SiteClient& site, Value question) {
  int64_t before = question["before"].is_null() ? INT64_MAX : question["before"].integer();
  for (; count > 0; count -= page) {
    question.set("limit", std::min(count, page));
    question.set("before", before);
    const Value entries = site.ask_journal(question);
    if (entries.size() == 0) return 0;
    before = entries.items().front()["id"].integer();
  }
  return before - 1;
}

int log(const Value& given) {
  const Value count = given["--lines"].is_null() ? 50 : as_number(given["--lines"]);
  if (count.integer() < 1) throw UsageError("--lines must be a whole number, 1 or more");
  const bool all =
      given["--all"].boolean() || (given["--steps"].boolean() && given["--lines"].is_null());
  SiteClient site(given);
  Value question = question_for(given);
  // In a flood the journal grows faster than it can be printed.
  if (!given["--follow"].boolean())
    question.set("before", start_of_last(1, site, Value::object({{"say", "log"}})) + 2);
  question.set("after", all ? 0 : start_of_last(count.integer(), site, question));
  question.set("limit", page);
  while (true) {
    // So that a filter that seldom matches does not search the same entries at every round.
    const int64_t searched = start_of_last(1, site, Value::object({{"say", "log"}}));
    const Value entries = site.ask_journal(question);
    for (const Value& entry : entries.items()) print_entry(entry, given);
    if (entries.size() != 0) question.set("after", entries.items().back()["id"]);
    if (std::cmp_equal(entries.size(), page)) continue;
    question.set("after", std::max(question["after"].integer(), searched));
    if (!given["--follow"].boolean()) return 0;
    flush_output();
    std::this_thread::sleep_for(200ms);
  }
}

}  // namespace

Command log_command() {
  using Kind = Argument::Kind;
  return {"log",
          "Print the journal",
          {{"-f,--follow", Kind::flag, "Go on printing new entries"},
           {"-n,--lines", Kind::optional, "How many of the last entries; by default 50", "COUNT"},
           {"--all", Kind::flag, "Every entry"},
           {"--kind", Kind::optional, "Only event, report, command, action, done, error or note",
            "KIND"},
           {"--rule", Kind::optional, "Only entries about this rule, alarm or situation", "ID"},
           {"--signal", Kind::optional, "Only events that match", "PATTERN"},
           {"--steps", Kind::flag, "Write the past inputs as steps for `belfry replay`"},
           state_argument},
          log};
}

}  // namespace belfry
