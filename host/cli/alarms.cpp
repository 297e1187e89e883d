// `ack`, `shelve` and `unshelve`.
#include "command.hpp"
#include "language/spelling.hpp"
#include "language/syntax_error.hpp"
#include "site_client.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

constexpr Argument alarm_argument{"ALARM", Argument::Kind::required,
                                  "A name or a pattern, which covers all names beneath it"};

// Returns the number of alarms that it reached.
size_t send(const char* command, const char* done, const Value& given, const Value& length) {
  const Value answer = SiteClient(given).ask(Value::object({{"say", command},
                                                            {"alarm", given["ALARM"]},
                                                            {"for", length},
                                                            {"by", who(given)},
                                                            {"mode", mode_given(given)}}));
  if (given["--json"].boolean()) {
    print_json(answer);
  } else {
    for (const Value& name : answer["alarms"].items())
      print(fmt::format("{} {}", done, printable(name.text())));
  }
  return answer["alarms"].size();
}

int ack(const Value& given) {
  if (send("ack", "acknowledged", given, {}) == 0) {
    complain(fmt::format("no alarm under {} is waiting to be acknowledged", given["ALARM"].text()));
  }
  return 0;
}

int shelve(const Value& given) {
  const Value& length = given["--for"].is_null() ? given["DURATION"] : given["--for"];
  if (length.is_null()) throw UsageError("say for how long, as in: belfry shelve boiler --for 2h");
  try {
    const bool ends = parse_duration(length) == 0ms;
    if (send("shelve", ends ? "unshelved" : "shelved", given, length) == 0 && !ends) {
      complain(fmt::format("no alarm under {} is active; the shelf covers any that is raised",
                           given["ALARM"].text()));
    }
  } catch (const SyntaxError& error) {
    throw UsageError(error.what());
  }
  return 0;
}

int unshelve(const Value& given) {
  send("unshelve", "unshelved", given, {});
  return 0;
}

}  // namespace

Command unshelve_command() {
  return {"unshelve",
          "End a shelf early",
          {{"ALARM", Argument::Kind::required, "The name or pattern that was shelved"},
           by_argument,
           mode_argument,
           state_argument},
          unshelve};
}

Command ack_command() {
  return {"ack",
          "Acknowledge alarms",
          {alarm_argument, by_argument, mode_argument, state_argument},
          ack};
}

Command shelve_command() {
  return {
      "shelve",
      "Keep alarms from starting steps and holding outputs for a time",
      {alarm_argument,
       {"DURATION", Argument::Kind::optional, "The same as --for"},
       {"--for", Argument::Kind::optional, "How long, such as 2h; 0s ends the shelf", "DURATION"},
       by_argument,
       mode_argument,
       state_argument},
      shelve};
}

}  // namespace belfry
