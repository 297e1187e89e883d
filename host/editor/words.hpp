#pragma once

#include "editor/draft.hpp"

namespace belfry {

// What an item does, in plain words, as a list of clauses. `stages` are the pack's named ones.
Value in_words(const Item& item, const Value& stages);

}  // namespace belfry
