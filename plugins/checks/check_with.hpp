// Lets one parser serve both `belfry check` and the running device.
#pragma once

#include <stdexcept>

#include <belfry/option.hpp>

namespace belfry {

// Reports what `parse` refuses in `table[key]`, or in each of its items. Null is not known yet.
template <class Parser>
void check_with(const Parser& parse, const Value& table, const char* key,
                const Problems& problems) {
  const Value& value = table[key];
  for (const Value& item : value.is_list() ? value.items() : std::span(&value, 1)) {
    try {
      if (!item.is_null()) parse(item);
    } catch (const std::invalid_argument& error) {
      problems.add({key}, error.what());
    }
  }
}

}  // namespace belfry
