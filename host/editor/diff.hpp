#pragma once

#include <algorithm>
#include <vector>

namespace belfry {

// `removed` items at `from` in the old list give way to `added` items at `to` in the new one.
struct Hunk {
  size_t from = 0;
  size_t removed = 0;
  size_t to = 0;
  size_t added = 0;
};

// How far into the old list one gets with so many changes, of which so many are removals.
struct DiffPaths {
  bool ends_in_adding(ptrdiff_t changes, ptrdiff_t removals) const {
    return removals == 0 ||
           (removals != changes && reach[changes - 1][removals - 1] < reach[changes - 1][removals]);
  }

  ptrdiff_t start(ptrdiff_t changes, ptrdiff_t removals) const {
    if (changes == 0) return 0;
    return ends_in_adding(changes, removals) ? reach[changes - 1][removals]
                                             : reach[changes - 1][removals - 1] + 1;
  }

  std::vector<Hunk> trace_back(ptrdiff_t changes, ptrdiff_t removals) const {
    std::vector<Hunk> hunks;
    for (; changes > 0; --changes) {
      const size_t added = ends_in_adding(changes, removals) ? 1 : 0;
      const size_t removed = 1 - added;
      removals -= static_cast<ptrdiff_t>(removed);
      const ptrdiff_t from = reach[changes - 1][removals];
      Hunk hunk{static_cast<size_t>(from), removed,
                static_cast<size_t>(from + changes - 1 - (2 * removals)), added};
      if (!hunks.empty() && hunks.back().from == hunk.from + removed) {
        hunk.removed += hunks.back().removed;
        hunk.added += hunks.back().added;
        hunks.pop_back();
      }
      hunks.push_back(hunk);
    }
    std::ranges::reverse(hunks);
    return hunks;
  }

  std::vector<std::vector<ptrdiff_t>> reach;
};

// The fewest changes between two lists, by Myers's method. Past 1,000 it is all one hunk.
template <class List>
std::vector<Hunk> diff(const List& old, const List& fresh) {
  constexpr ptrdiff_t most_changes = 1000;
  const ptrdiff_t old_size = std::ssize(old);
  const ptrdiff_t new_size = std::ssize(fresh);
  DiffPaths paths;
  for (ptrdiff_t changes = 0; changes <= most_changes; ++changes) {
    paths.reach.emplace_back();
    for (ptrdiff_t removals = 0; removals <= changes; ++removals) {
      ptrdiff_t x = paths.start(changes, removals);
      ptrdiff_t y = x + changes - (2 * removals);
      while (x < old_size && y < new_size && old[x] == fresh[y]) ++x, ++y;
      paths.reach.back().push_back(x);
      if (x == old_size && y == new_size) return paths.trace_back(changes, removals);
    }
  }
  return {{0, old.size(), 0, fresh.size()}};
}

}  // namespace belfry
