#pragma once

#include <belfry/time.hpp>

namespace belfry {

// Whether a printed line has all that an entry of `expect` asks for.
bool meets(const Value& line, const Value& expected, Zone zone);

}  // namespace belfry
