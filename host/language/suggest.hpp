#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace belfry {

// "; did you mean `period`?" if one of `known` is close to `typed`, and else nothing.
std::string suggest(std::string_view typed, const std::vector<std::string>& known);

// "unknown key `perod`; did you mean `period`?", or the choices if none is close and they are few.
std::string unknown(std::string_view what, std::string_view typed,
                    const std::vector<std::string>& known);

// The keys of a map or a set, or the name of each item of a range.
template <class Range>
std::vector<std::string> names_of(const Range& range) {
  std::vector<std::string> names;
  for (const auto& item : range) {
    if constexpr (requires { item.first; }) {
      names.emplace_back(item.first);
    } else if constexpr (requires { item.name; }) {
      names.emplace_back(item.name);
    } else {
      names.emplace_back(item);
    }
  }
  return names;
}

}  // namespace belfry
