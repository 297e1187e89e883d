// Lets one parser serve both `belfry check` and the running device.
#pragma once

#include <stdexcept>

#include <belfry/option.hpp>

namespace belfry {

// A parameter that depends on the event, or a secret that `belfry check` has not read.
inline bool is_unknown(const Value& value) {
  return value.is_null() || value == BELFRY_SECRET_PLACEHOLDER;
}

// Reports what `parse` refuses in `table[key]`, or in each of its items.
template <class Parser>
void check_with(const Parser& parse, const Value& table, const char* key,
                const Problems& problems) {
  const Value& value = table[key];
  for (const Value& item : value.is_list() ? value.items() : std::span(&value, 1)) {
    try {
      if (!is_unknown(item)) parse(item);
    } catch (const std::invalid_argument& error) {
      problems.add({key}, error.what());
    }
  }
}

}  // namespace belfry
