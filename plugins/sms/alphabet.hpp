// The two alphabets of SMS: GSM 7-bit (3GPP TS 23.038) and UCS-2, which phones read as UTF-16.
#pragma once

#include <optional>
#include <string>

namespace belfry::sms {

// Comes before each character of the GSM extension table.
constexpr char16_t gsm_escape = 0x1B;

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }

// What is not a character becomes U+FFFD.
std::u16string to_utf16(std::string_view utf8);
std::string to_utf8(std::u16string_view utf16);

// A septet in each unit; nothing if the GSM alphabet lacks one of the characters.
std::optional<std::u16string> to_septets(std::u16string_view utf16);
std::u16string from_septets(std::u16string_view septets);

}  // namespace belfry::sms
