#pragma once

#include <vector>

#include "language/declarations.hpp"

namespace belfry {

// The actions that need no device, declared as a plugin declares its operations.
inline const std::vector<OperationSpec>& built_in_actions() {
  const auto needed = [](const char* name, uint32_t type = BELFRY_TYPE_TEXT) {
    return OptionSpec{name, type, BELFRY_OPTION_REQUIRED};
  };
  const auto optional = [](const char* name) { return OptionSpec{name, BELFRY_TYPE_TEXT}; };
  static const std::vector<OperationSpec> all{
      {.name = "log", .parameters = {needed("text")}},
      {.name = "set", .parameters = {needed("point"), needed("value", BELFRY_TYPE_ANY)}},
      {.name = "emit",
       .parameters = {needed("signal"),
                      {"fields", BELFRY_TYPE_ANY, BELFRY_OPTION_MAP},
                      {.name = "mode", .type = BELFRY_TYPE_TEXT, .choices = {"live", "drill"}}}},
      {.name = "wait", .parameters = {needed("for", BELFRY_TYPE_DURATION)}},
      {.name = "cancel", .parameters = {needed("rule"), optional("signal")}},
      {.name = "ack", .parameters = {needed("alarm"), optional("by")}},
      {.name = "clear", .parameters = {needed("alarm"), optional("by")}},
      {.name = "shelve",
       .parameters = {needed("alarm"), optional("by"), needed("for", BELFRY_TYPE_DURATION)}},
  };
  return all;
}

}  // namespace belfry
