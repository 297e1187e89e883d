#include "engine/runs/built_ins.hpp"

#include <fmt/format.h>

#include "engine/base/room.hpp"
#include "engine/core.hpp"
#include "language/syntax_error.hpp"

namespace belfry {
namespace {

constexpr int deepest_value = 100;
constexpr int64_t largest_value = int64_t{4} << 20U;
constexpr const char* too_large = " is too large: the limits are 4 MiB and 100 levels";

// A value that is fed back into itself could otherwise outgrow the memory, the stack or the store.
bool may_be_fed_back(const Value& value) {
  int64_t room = largest_value;
  return fits(value, deepest_value, room);
}

void set(const Run& run, const Value& with) {
  if (!may_be_fed_back(with["value"])) throw SyntaxError(std::string("`value`") + too_large);
  run.firing.core.points.set(with["point"], with["value"], run.firing.scope.mode, run.cause());
}

// An event that cannot be raised as written is still raised, and the fault is an error.
void emit(const Run& run, const Value& with) {
  const Firing& firing = run.firing;
  const auto mode = with["mode"].is_null() ? Mode::live : mode_named(with["mode"].text());
  const Value& fields = with["fields"];
  const bool has_fields = fields.is_object() && may_be_fed_back(fields);
  firing.core.events.raise({with["signal"], has_fields ? fields : Value(),
                            std::max(firing.scope.mode, mode.value_or(Mode::live))},
                           run.cause());
  if (!mode) throw SyntaxError("`mode` must be live or drill");
  if (has_fields || fields.is_null()) return;
  throw SyntaxError(std::string("`fields`") +
                    (fields.is_object() ? too_large : " must be a table"));
}

void command_alarms(const Run& run, const Action& action, const Value& with) {
  const Firing& firing = run.firing;
  const Value source =
      action.parameter("alarm")->render(firing.scope, firing.core, Template::Style::pattern);
  const AlarmCommand command{Pattern::of_wildcards(source.text()), with["by"], firing.scope.mode,
                             run.cause()};
  if (action.name == "ack") {
    firing.core.alarms.acknowledge(command);
  } else if (action.name == "clear") {
    firing.core.alarms.clear(command);
  } else {
    firing.core.alarms.shelve(command, parse_duration(with["for"]));
  }
}

void perform(Run& run, const Action& action, const Value& with) {
  Firing& firing = run.firing;
  if (action.name == "wait") {
    run.pause_for(parse_duration(with["for"]));
    return;
  }
  firing.core.effects.record({.kind = Entry::Kind::action,
                              .text = action.name,
                              .rule = firing.rule.id.text(),
                              .data = &with,
                              .event_id = firing.scope.event_id,
                              .attempt = 1,
                              .mode = firing.scope.mode,
                              .priority = firing.rule.priority});
  if (action.name == "set") {
    set(run, with);
  } else if (action.name == "emit") {
    emit(run, with);
  } else if (action.name == "cancel") {
    firing.core.runs.cancel(with["rule"].text(), with["signal"], run);
  } else if (action.name != "log") {
    command_alarms(run, action, with);
  }
}

}  // namespace

void perform_built_in(Run& run, const Action& action, const Value& with) {
  try {
    perform(run, action, with);
  } catch (const SyntaxError& error) {
    run.firing.core.error(run.cause(), fmt::format("{} failed: {}", action.name, error.what()));
  }
}

}  // namespace belfry
