#pragma once

#include <fmt/format.h>

#include <string>

#include <belfry/text.hpp>

namespace belfry {

// Outside text, made unable to start a line of its own or to drive a terminal.
inline std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t size = utf8_character_size(text);
    const auto last = static_cast<uint8_t>(text[std::max<size_t>(size, 1) - 1]);
    const bool control = size == 1 ? last < ' ' || last == 0x7F : text[0] == '\xC2' && last < 0xA0;
    safe +=
        size == 0 || control ? fmt::format("\\u{:04x}", last) : std::string(text.substr(0, size));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return safe;
}

}  // namespace belfry
