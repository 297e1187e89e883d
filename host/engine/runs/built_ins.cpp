#include "engine/runs/built_ins.hpp"

#include <fmt/format.h>

#include "engine/core.hpp"
#include "language/syntax_error.hpp"

namespace belfry {
namespace {

// An event that cannot be raised as written is still raised, and the fault is an error.
void emit(const Run& run, const Value& with) {
  const Firing& firing = run.firing;
  const auto mode = with["mode"].is_null() ? Mode::live : mode_named(with["mode"].text());
  const bool has_fields = with["fields"].is_object();
  firing.core.events.raise({with["signal"], has_fields ? with["fields"] : Value(),
                            std::max(firing.scope.mode, mode.value_or(Mode::live))},
                           run.cause());
  if (!mode) throw SyntaxError("`mode` must be live or drill");
  if (!has_fields && !with["fields"].is_null()) throw SyntaxError("`fields` must be a table");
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
    firing.core.points.set(with["point"], with["value"], firing.scope.mode, run.cause());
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
