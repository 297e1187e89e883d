#include "language/suggest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include <belfry/text.hpp>

namespace belfry {
namespace {

// Edits that turn one word into the other. Two letters swapped count as one.
size_t distance(std::string_view from, std::string_view to) {
  std::vector<size_t> older(to.size() + 1);
  std::vector<size_t> old(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] != to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view typed, const std::vector<std::string>& known) {
  if (typed.size() > 100) return "";
  const std::string lower = ascii_lower(typed);
  const std::string* best = nullptr;
  size_t limit = std::clamp<size_t>((typed.size() + 1) / 3, 1, 3) + 1;
  for (const std::string& candidate : known) {
    if (const size_t edits = distance(lower, ascii_lower(candidate)); edits < limit) {
      best = &candidate;
      limit = edits;
    }
  }
  return best == nullptr ? "" : fmt::format("; did you mean `{}`?", *best);
}

std::string unknown(std::string_view what, std::string_view typed,
                    const std::vector<std::string>& known) {
  std::string hint = suggest(typed, known);
  if (hint.empty() && !known.empty() && known.size() <= 16) {
    auto sorted = known;
    std::ranges::sort(sorted);
    hint = fmt::format("; the choices are {}", fmt::join(sorted, ", "));
  }
  return fmt::format("unknown {} `{}`{}", what, typed.substr(0, 100), hint);
}

}  // namespace belfry
