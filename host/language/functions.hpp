// The functions that expressions can call.
#pragma once

#include <memory>
#include <optional>

#include "language/expression.hpp"

namespace re2 {
class RE2;
}

namespace belfry {

// What a call's literal arguments become at load.
struct CompiledArguments {
  std::optional<Pattern> pattern{};
  Duration window{};
  std::shared_ptr<const re2::RE2> regex{};
};

// The table in which the world keeps what secret() reads. It is not UTF-8, so no pack can define
// it, and lookup() does not reach it.
inline constexpr std::string_view table_of_secrets = "\xFFsecrets";

// Finds the function that `call` names, and checks its arguments. Throws SyntaxError.
void bind_function(Expression& call);

Value call_function(const Expression& call, const Scope& scope, World& world);

}  // namespace belfry
