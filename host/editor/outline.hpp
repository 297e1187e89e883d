// Where everything stands in a TOML text, which the parser does not keep.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace belfry {

// Keys and item numbers, from the top of a file.
using Path = std::vector<std::variant<std::string, size_t>>;

bool is_within(const Path& path, const Path& outer);

struct Range {
  size_t begin = 0;
  size_t end = 0;

  bool holds(size_t place) const { return place >= begin && place < end; }
  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct Span {
  enum class Kind : uint8_t {
    section,    // a heading and its statements, in whole lines; the first has no heading
    statement,  // `key = value`, in whole lines
    element,    // of an inline table or list, without its comma
  };

  Kind kind;
  Path path;
  size_t parent;  // its place in the outline
  Range whole;
  Range value{};
  size_t comma = std::string_view::npos;  // after an element
};

// Of a text that parses, and whose lines all end in LF. It must outlive this.
struct Outline {
  explicit Outline(std::string_view source);

  size_t start_of_line(size_t place) const;
  size_t next_line(size_t place) const { return text.find('\n', place) + 1; }
  bool is_comment_line(size_t line_start) const;

  std::string_view text;
  std::vector<Span> spans;  // in the order in which they begin
  std::vector<Range> comments;
};

}  // namespace belfry
