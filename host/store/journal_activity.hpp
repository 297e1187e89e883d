#pragma once

#include "store/database.hpp"

namespace belfry {

// The control socket's `activity`. Throws DatabaseError and SyntaxError.
Value activity(const std::string& folder, Database& database, Value question);

}  // namespace belfry
