// A TOML file as a tree in which everything knows its line.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <belfry/value.hpp>

#include "pack/diagnostics.hpp"

namespace belfry {

struct Node {
  Value value;  // of this and all beneath it; dates and times are text
  Value key{};  // in its table
  Place place{};
  Place key_place{};
  std::vector<Node> children{};  // items or members, in the order in which they are written

  const Node* find(std::string_view name) const;
  // A list's items, or else this alone.
  std::span<const Node> one_or_many() const {
    return value.is_list() ? std::span(children) : std::span(this, 1);
  }
  // As far along a list of names and item numbers as there is something.
  const Node& follow(const Value& path) const;
};

// `file` must outlive the tree. Gives nothing after adding a syntax error.
std::optional<Node> parse_document(const std::string& file, std::string_view text,
                                   Diagnostics& diagnostics);

}  // namespace belfry
