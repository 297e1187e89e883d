// Small tools for the text that devices send and people type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace belfry {

inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char it) { return it == ' ' || it == '\t' || it == '\r' || it == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

// The bytes in the UTF-8 character that starts `text`, or 0 if it starts with none.
inline size_t utf8_character_size(std::string_view text) {
  const auto byte = [&](size_t i) {
    return i < text.size() ? static_cast<uint8_t>(text[i]) : 0xFF;
  };
  const auto follows = [&](size_t i, int low = 0x80, int high = 0xBF) {
    return byte(i) >= low && byte(i) <= high;
  };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  if (lead < 0xE0) return follows(1) ? 2 : 0;
  if (lead < 0xF0) {
    return follows(1, lead == 0xE0 ? 0xA0 : 0x80, lead == 0xED ? 0x9F : 0xBF) && follows(2) ? 3 : 0;
  }
  const bool second = follows(1, lead == 0xF0 ? 0x90 : 0x80, lead == 0xF4 ? 0x8F : 0xBF);
  return second && follows(2) && follows(3) ? 4 : 0;
}

inline bool is_utf8(std::string_view text) {
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = utf8_character_size(text);
    if (size == 0) return false;
  }
  return true;
}

template <class Predicate>
std::string percent_encode(std::string_view text, Predicate must_encode) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    if (must_encode(byte)) {
      encoded += {'%', hex[byte / 16U], hex[byte % 16U]};
    } else {
      encoded += letter;
    }
  }
  return encoded;
}

// Outside text, such as a caller id, made fit to fill exactly one segment of a signal.
inline std::string as_segment(std::string_view text) {
  return percent_encode(text,
                        [](uint8_t byte) { return byte == '/' || byte == '%' || byte < ' '; });
}

}  // namespace belfry
