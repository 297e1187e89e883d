#pragma once

#include <optional>
#include <string>
#include <vector>

#include <belfry/time.hpp>

#include "language/syntax_error.hpp"
#include "pack/document.hpp"

namespace belfry {

// What `parse` returns; or nothing, after adding its SyntaxError at `place`.
template <class Parse>
auto attempt(Diagnostics& diagnostics, Place place, const Parse& parse)
    -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const SyntaxError& error) {
    diagnostics.add(place, error.what());
    return std::nullopt;
  }
}

// Reads one of the language's own tables. Each getter gives nothing for a key that is missing, or
// wrong and so reported. When this goes, it reports the keys that nobody asked for.
class Table {
 public:
  // `what` is for messages, as in "a rule".
  Table(const Node& node, const char* what, Diagnostics& diagnostics);
  Table(const Table&) = delete;
  ~Table();

  const Node& node() const { return node_; }

  const Node* find(const char* key);
  const Node* require(const char* key);
  std::optional<std::string> text(const char* key);
  std::optional<bool> boolean(const char* key);
  std::optional<int64_t> count(const char* key);
  std::optional<Duration> duration(const char* key);
  std::optional<Duration> positive_duration(const char* key);
  // The number of the choice, in any letter case.
  std::optional<size_t> choice(const char* key, const std::vector<std::string>& choices);

  // Adds an error at that key's value, or at the table if it has no such key.
  void refuse(const char* key, std::string message) const;
  // For a table whose other keys someone else reads.
  std::vector<std::string> hand_over();

 private:
  const Node& node_;
  const char* what_;
  Diagnostics& diagnostics_;
  std::vector<const char*> asked_;
  bool handed_over_ = false;
};

// Each gives nothing after adding an error. `name` is for the message.
std::optional<std::string> text_of(const Node& node, std::string_view name,
                                   Diagnostics& diagnostics);
std::optional<size_t> choice_of(const Node& node, std::string_view name,
                                const std::vector<std::string>& choices, Diagnostics& diagnostics);

}  // namespace belfry
