#include "editor/outline.hpp"

#include <map>

#include <belfry/text.hpp>

#include "pack/document.hpp"

namespace belfry {
namespace {

using Kind = Span::Kind;

class Scanner {
 public:
  explicit Scanner(Outline& outline) : outline_(outline), text_(outline.text) {}

  void scan() {
    size_t section = add(Kind::section, {}, 0, 0);
    while (skip_space(), at_ < text_.size()) {
      const size_t line = outline_.start_of_line(at_);
      if (next() == '[') {
        section = add(Kind::section, heading(), 0, line);
      } else {
        const size_t statement = add(Kind::statement, key(span(section).path), section, line);
        value(statement);
        span(statement).whole.end = outline_.next_line(at_);
      }
      span(section).whole.end = outline_.next_line(at_);
    }
  }

 private:
  char next() const { return text_.at(at_); }
  Span& span(size_t number) { return outline_.spans[number]; }

  size_t add(Kind kind, Path path, size_t parent, size_t begin) {
    outline_.spans.push_back({kind, std::move(path), parent, {begin, begin}});
    return outline_.spans.size() - 1;
  }

  void skip_to(std::string_view letters) { at_ = text_.find_first_of(letters, at_); }

  void skip_space() {
    while ((at_ = text_.find_first_not_of(" \t\n", at_)) < text_.size() && next() == '#') {
      const size_t begin = at_;
      skip_to("\n");
      outline_.comments.push_back({begin, at_});
    }
  }

  void skip_string() {
    const char mark = next();
    const std::string quote(text_.substr(at_, 3) == std::string(3, mark) ? 3 : 1, mark);
    for (at_ += quote.size(); !text_.substr(at_).starts_with(quote); ++at_) {
      if (mark == '"' && next() == '\\') ++at_;
    }
    at_ += quote.size();
    while (quote.size() == 3 && next() == mark) ++at_;
  }

  std::string name() {
    const size_t begin = at_;
    if (next() != '"' && next() != '\'') {
      skip_to(" \t\n#.=]");
      return std::string(text_.substr(begin, at_ - begin));
    }
    skip_string();
    Diagnostics none;
    const std::string statement = std::string(text_.substr(begin, at_ - begin)) + "=0";
    return parse_document({}, statement, none).value().children.at(0).key.string();
  }

  // Takes the = or ] after it too.
  Path key(Path path) {
    do {
      skip_space();
      path.emplace_back(name());
      skip_space();
    } while (text_.at(at_++) == '.');
    return path;
  }

  Path heading() {
    const bool is_item = text_.substr(at_).starts_with("[[");
    at_ += is_item ? 2 : 1;
    const Path names = key({});
    Path path;
    for (const auto& name : names) {
      path.push_back(name);
      if (is_item && &name == &names.back()) ++items_[path];
      if (const auto list = items_.find(path); list != items_.end())
        path.emplace_back(list->second - 1);
    }
    if (is_item) skip_to("]"), ++at_;
    return path;
  }

  void value(size_t owner) {
    skip_space();
    const size_t begin = at_;
    if (next() == '"' || next() == '\'') {
      skip_string();
    } else if (next() == '[' || next() == '{') {
      elements(owner);
    } else {
      skip_to(",]}#\n");
      at_ = begin + trim(text_.substr(begin, at_ - begin)).size();
    }
    span(owner).value = {begin, at_};
  }

  void elements(size_t owner) {
    const bool is_list = text_.at(at_++) == '[';
    for (size_t count = 0; skip_space(), next() != (is_list ? ']' : '}'); ++count) {
      const size_t begin = at_;
      Path path = is_list ? span(owner).path : key(span(owner).path);
      if (is_list) path.emplace_back(count);
      const size_t element = add(Kind::element, std::move(path), owner, begin);
      value(element);
      span(element).whole.end = at_;
      skip_space();
      if (next() == ',') span(element).comma = at_++;
    }
    ++at_;
  }

  Outline& outline_;
  std::string_view text_;
  size_t at_ = 0;
  std::map<Path, size_t> items_;  // how many [[headings]] each list has had
};

}  // namespace

bool is_within(const Path& path, const Path& outer) {
  return std::ranges::mismatch(path, outer).in2 == outer.end();
}

Outline::Outline(std::string_view source) : text(source) { Scanner(*this).scan(); }

size_t Outline::start_of_line(size_t place) const {
  return place == 0 ? 0 : text.rfind('\n', place - 1) + 1;
}

bool Outline::is_comment_line(size_t line_start) const {
  return std::ranges::binary_search(comments, text.find_first_not_of(" \t", line_start), {},
                                    &Range::begin);
}

}  // namespace belfry
