#pragma once

#include <string>

#include <belfry/value.hpp>

namespace belfry {

// Reads the journal in a state folder, whether or not belfry is running. Throws DatabaseError.
//
// {"say": "log"} takes `limit`, and any of `after` and `before` (ids), `kind`, `rule` and `signal`
// (a pattern). It gives a list of entries, oldest first: the first after `after`, or else the last.
//
// {"say": "explain"} takes `signal` or `event` (an id), or neither. It gives the last such event,
// then everything that came of it; or an empty list.
Value read_journal(const std::string& folder, const Value& question);

}  // namespace belfry
