#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "language/scope.hpp"

namespace belfry {

struct Function;
struct CompiledArguments;

// A node of a compiled expression, and so the expression beneath it.
struct Expression {
  enum class Kind : uint8_t {
    constant,
    name,
    signal,
    mode,
    fields,
    list,
    call,
    reach,
    choice,
    either,
    both,
    negation,
    is_null,
    equals,
    less,
    at_most,
    among,
    otherwise,
    join,
    arithmetic,
  };

  // Throws SyntaxError.
  static Expression parse(std::string_view source);
  // Reads as much of `rest` as makes an expression, and takes that off it.
  static Expression parse_prefix(std::string_view& rest);

  Value evaluate(const Scope& scope, World& world) const;
  // Calls `visit` for this node and each one beneath it.
  void walk(const std::function<void(const Expression&)>& visit) const;

  Kind kind = Kind::constant;
  char sign = 0;       // of arithmetic
  uint16_t depth = 1;  // nodes on the longest way down
  Value value{};       // a constant, a name, or a function's name
  std::vector<Expression> operands{};
  const Function* function = nullptr;
  std::shared_ptr<const CompiledArguments> compiled{};
};

using Condition = std::optional<Expression>;

// True where there is no condition, and nothing where it is unknown.
std::optional<bool> judge(const Condition& condition, const Scope& scope, World& world);

inline bool holds(const Condition& condition, const Scope& scope, World& world) {
  return judge(condition, scope, world).value_or(false);
}

}  // namespace belfry
