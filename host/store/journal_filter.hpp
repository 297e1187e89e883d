#pragma once

#include <optional>
#include <string>
#include <vector>

#include <belfry/time.hpp>

#include "language/pattern.hpp"

namespace belfry {

// What a question asks of each entry. The journal has no index, which would cost every write, so
// this looks at an entry's stored text and parses only what is very likely to be wanted.
class JournalFilter {
 public:
  // Throws SyntaxError.
  explicit JournalFilter(const Value& question);

  static bool is_in(const Value& question);

  // SQL for all that can be told from the columns: nothing, or clauses that each start with AND.
  const std::string& conditions() const { return conditions_; }
  bool wants(std::string_view body) const;

 private:
  bool wants_parsed(const Value& body) const;

  std::string conditions_;
  std::vector<std::string> needles_;  // in lower case
  std::optional<Pattern> signal_;
  Value rule_;
  Value by_;
  Value mode_;
};

// The signal of a stored entry; empty if it has none. `room` may hold the result.
std::string_view signal_in(std::string_view body, std::string& room);
// Throws SyntaxError.
WallTime time_in_utc(const Value& written);

}  // namespace belfry
