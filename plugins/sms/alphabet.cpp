#include "sms/alphabet.hpp"

#include <belfry/text.hpp>

namespace belfry::sms {
namespace {

constexpr std::u16string_view basic =
    u"@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞ\x1BÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    u"¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà";
static_assert(basic.size() == 128);

constexpr std::u16string_view extended = u"\f^{}\\[~]|€";
constexpr std::u16string_view extended_septets = u"\x0A\x14\x28\x29\x2F\x3C\x3D\x3E\x40\x65";

constexpr char16_t replacement = 0xFFFD;
constexpr char32_t first_beyond_16_bits = 0x10000;

constexpr bool is_low_surrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

void append_utf8(std::string& out, char32_t code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < first_beyond_16_bits ? 2 : 3;
  const unsigned lead = more == 0 ? 0 : 0xFF80U >> more;
  out += static_cast<char>(lead | code >> 6 * more);
  for (unsigned i = more; i > 0; --i) out += static_cast<char>(0x80 | (code >> 6 * (i - 1) & 0x3F));
}

}  // namespace

std::u16string to_utf16(std::string_view utf8) {
  std::u16string units;
  for (size_t size = 0; !utf8.empty(); utf8.remove_prefix(std::max<size_t>(size, 1))) {
    size = utf8_character_size(utf8);
    char32_t code = size == 0 ? replacement : static_cast<uint8_t>(utf8[0]) & 0xFFU >> size;
    for (size_t i = 1; i < size; ++i) code = code << 6U | (static_cast<uint8_t>(utf8[i]) & 0x3FU);
    if (code < first_beyond_16_bits) {
      units += static_cast<char16_t>(code);
    } else {
      units += static_cast<char16_t>(0xD800 + ((code - first_beyond_16_bits) >> 10U));
      units += static_cast<char16_t>(0xDC00 + (code & 0x3FFU));
    }
  }
  return units;
}

std::string to_utf8(std::u16string_view utf16) {
  std::string text;
  for (size_t i = 0; i < utf16.size(); ++i) {
    char32_t code = utf16[i];
    if (is_high_surrogate(code) && i + 1 < utf16.size() && is_low_surrogate(utf16[i + 1])) {
      code = first_beyond_16_bits + ((code - 0xD800) << 10U) + (utf16[++i] - 0xDC00);
    }
    append_utf8(text,
                is_high_surrogate(code) || is_low_surrogate(code) ? char32_t{replacement} : code);
  }
  return text;
}

std::optional<std::u16string> to_septets(std::u16string_view utf16) {
  std::u16string septets;
  for (const char16_t unit : utf16) {
    if (const size_t at = basic.find(unit); at < basic.size() && unit != gsm_escape) {
      septets += static_cast<char16_t>(at);
    } else if (const size_t which = extended.find(unit); which < extended.size()) {
      septets += {gsm_escape, extended_septets[which]};
    } else {
      return std::nullopt;
    }
  }
  return septets;
}

// An unknown extension reads as the basic character, as the standard asks.
std::u16string from_septets(std::u16string_view septets) {
  std::u16string units;
  bool escaped = false;
  for (const char16_t septet : septets) {
    const size_t which = escaped ? extended_septets.find(septet) : std::u16string_view::npos;
    escaped = septet == gsm_escape;
    if (!escaped) units += which < extended.size() ? extended[which] : basic.at(septet);
  }
  return units;
}

}  // namespace belfry::sms
