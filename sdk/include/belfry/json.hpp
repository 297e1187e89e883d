// Values as compact JSON, with numbers as people write them: 21 and 0.5, never 21.0 or 5E-1.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include <belfry/text.hpp>
#include <belfry/value.hpp>

namespace belfry {

inline void append_number(std::string& out, const Value& number) {
  std::array<char, 32> digits;
  char* const last = digits.data() + digits.size();
  const double size = std::abs(number.number());
  const auto style =
      size >= 1e-6 && size < 1e21 ? std::chars_format::fixed : std::chars_format::scientific;
  const char* end = number.is_integer() || size == 0
                        ? std::to_chars(digits.data(), last, number.integer()).ptr
                        : std::to_chars(digits.data(), last, number.number(), style).ptr;
  out.append(digits.data(), static_cast<size_t>(end - digits.data()));
}

namespace detail {

inline bool needs_no_escape(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

[[gnu::noinline]] inline void append_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view escaped = "\"\\nrt";
  for (size_t size = 0; !text.empty(); text.remove_prefix(std::max<size_t>(size, 1))) {
    const auto plain = std::ranges::find_if_not(text, needs_no_escape) - text.begin();
    size = plain != 0 ? static_cast<size_t>(plain) : utf8_character_size(text);
    const auto byte = static_cast<uint8_t>(text[0]);
    if (plain != 0 || size > 1) {
      out += text.substr(0, size);
    } else if (const size_t which = special.find(text[0]); which != std::string_view::npos) {
      out += {'\\', escaped[which]};
    } else if (size == 1) {
      out += {'\\', 'u', '0', '0', hex[byte / 16U], hex[byte % 16U]};
    } else {
      out += "\uFFFD";
    }
  }
}

}  // namespace detail

// Bytes that are not UTF-8 become U+FFFD, so the result is always JSON.
inline void append_quoted(std::string& out, std::string_view text) {
  // Most texts are short and plain, and go in with their quotes at one stroke.
  std::array<char, 64> start;
  start[0] = '"';
  size_t plain = 0;
  for (const size_t most = std::min(text.size(), start.size() - 2);
       plain < most && detail::needs_no_escape(text[plain]); ++plain) {
    start[plain + 1] = text[plain];
  }
  start[plain + 1] = '"';
  out.append(start.data(), plain + (plain == text.size() ? 2 : 1));
  if (plain == text.size()) return;
  detail::append_escaped(out, text.substr(plain));
  out += '"';
}

inline void append_json(std::string& out, const Value& value) {
  if (value.is_text()) {
    append_quoted(out, value.text());
  } else if (value.is_number()) {
    append_number(out, value);
  } else if (value.is_list()) {
    out += '[';
    for (const Value& item : value.items()) {
      if (&item != value.items().data()) out += ',';
      append_json(out, item);
    }
    out += ']';
  } else if (value.is_object()) {
    out += '{';
    for (const Member& member : value.members()) {
      if (&member != value.members().data()) out += ',';
      append_quoted(out, member.name.text());
      out += ':';
      append_json(out, member.value);
    }
    out += '}';
  } else if (value.is_boolean()) {
    out += value.boolean() ? "true" : "false";
  } else {
    out += "null";
  }
}

inline std::string to_json(const Value& value) {
  std::string json;
  append_json(json, value);
  return json;
}

// Text as it is, and anything else as JSON.
inline std::string to_text(const Value& value) {
  return value.is_text() ? value.string() : to_json(value);
}

}  // namespace belfry
