#pragma once

#include <optional>
#include <string>
#include <vector>

#include "language/expression.hpp"

namespace belfry {

struct Trigger {
  std::vector<Pattern> on{};  // the first that matches gives the captures
  Condition condition{};
};

// The captures or fields whose values tell one bed, door or freezer from another.
struct Key {
  std::vector<std::string> names{};
  std::vector<std::string> field_names{};  // those of them that no pattern captures

  // One name's value, as text that fills one segment; or nothing if the event lacks it.
  static std::optional<std::string> part(std::string_view name, const Scope& scope);
  // All the parts with slashes between; or nothing if the event lacks one.
  std::optional<std::string> of(const Scope& scope) const;
};

}  // namespace belfry
