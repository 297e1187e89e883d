#pragma once

#include "editor/draft.hpp"

namespace belfry {

// Makes one of the control socket's changes, and says in a few words what it was. Throws Refusal,
// and SyntaxError for a request that makes no sense.
std::string apply_change(Draft& draft, const Value& change);

}  // namespace belfry
