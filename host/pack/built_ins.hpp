#pragma once

#include <vector>

#include "engine/effects.hpp"
#include "language/declarations.hpp"

namespace belfry {

// In the order of Priority.
inline const std::vector<std::string>& priority_names() {
  static const std::vector<std::string> all(priority_words.begin(), priority_words.end());
  return all;
}

// The actions that need no device, declared as a plugin declares its operations.
inline const std::vector<OperationSpec>& built_in_actions() {
  const auto needed = [](const char* name, uint32_t type = BELFRY_TYPE_TEXT) {
    return OptionSpec{name, type, BELFRY_OPTION_REQUIRED};
  };
  const auto optional = [](const char* name) { return OptionSpec{name, BELFRY_TYPE_TEXT}; };
  static const std::vector<OperationSpec> all{
      {.name = "log", .help = "Writes to the journal", .parameters = {needed("text")}},
      {.name = "set",
       .help = "Gives a point a value",
       .parameters = {needed("point"), needed("value", BELFRY_TYPE_ANY)}},
      {.name = "emit",
       .help = "Raises an event",
       .parameters = {needed("signal"),
                      {"fields", BELFRY_TYPE_ANY, BELFRY_OPTION_MAP},
                      {.name = "mode", .type = BELFRY_TYPE_TEXT, .choices = {"live", "drill"}}}},
      {.name = "wait",
       .help = "Pauses before the next action",
       .parameters = {needed("for", BELFRY_TYPE_DURATION)}},
      {.name = "cancel",
       .help = "Ends a rule's unfinished runs",
       .parameters = {needed("rule"), optional("signal")}},
      {.name = "ack",
       .help = "Acknowledges alarms",
       .parameters = {needed("alarm"), optional("by")}},
      {.name = "clear", .help = "Clears alarms", .parameters = {needed("alarm"), optional("by")}},
      {.name = "shelve",
       .help = "Keeps alarms quiet for a time",
       .parameters = {needed("alarm"), optional("by"), needed("for", BELFRY_TYPE_DURATION)}},
  };
  return all;
}

}  // namespace belfry
