#pragma once

#include <memory>
#include <vector>

#include "language/pattern.hpp"

namespace belfry {

// A trie of patterns, in which a search costs nothing for those that do not match.
class PatternIndex {
 public:
  PatternIndex();
  PatternIndex(PatternIndex&&) noexcept;
  PatternIndex& operator=(PatternIndex&&) noexcept;
  ~PatternIndex();

  void add(const Pattern& pattern, uint32_t id);
  // Replaces `ids` with those of the patterns that match, in ascending order.
  void find(std::string_view signal, std::vector<uint32_t>& ids) const;

 private:
  struct Node;
  std::unique_ptr<Node> root_;
};

}  // namespace belfry
