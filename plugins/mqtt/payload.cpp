#include "payload.hpp"

#include <belfry/text.hpp>

namespace belfry::mqtt {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> lower_words) {
  return std::ranges::find(lower_words, ascii_lower(word)) != lower_words.end();
}

size_t quoted_size(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
  return size + 1;
}

// Firmware in C may send the zero that ends its string, and Windows tools a byte order mark.
std::string_view text_of(std::string_view payload) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (payload.starts_with(byte_order_mark)) payload.remove_prefix(byte_order_mark.size());
  while (payload.ends_with('\0')) payload.remove_suffix(1);
  return trim(payload);
}

// Firmware that prints a failed reading with printf puts a bare nan into its JSON.
std::string with_null_for_nan(std::string_view json) {
  std::string mended;
  while (!json.empty()) {
    const size_t size = json[0] == '"' ? quoted_size(json) : json.find_first_of("\"{}[],: \t\r\n");
    const std::string_view token = json.substr(0, std::max<size_t>(size, 1));
    const std::string_view word = token.substr(token[0] == '-' ? 1 : 0);
    mended += is_among(word, {"nan", "inf", "infinity"}) ? "null" : token;
    json.remove_prefix(token.size());
  }
  return mended;
}

}  // namespace

ParsedJson read_payload(const Host& host, std::string_view payload) {
  if (payload.size() > most_payload_bytes) return {{}, payload_too_large};
  const std::string_view text = text_of(payload);
  ParsedJson parsed = host.parse_json(text);
  if (parsed.error == nullptr) return parsed;

  if (!is_utf8(text)) return {{}, "it is not UTF-8"};
  if (is_among(text, {"", "unknown", "unavailable", "nan", "-nan"})) return {};
  if (text[0] == '{' || text[0] == '[') {
    parsed = host.parse_json(with_null_for_nan(text));
    if (parsed.error == nullptr || std::strstr(parsed.error, "deep") != nullptr) return parsed;
  }
  return {text};
}

}  // namespace belfry::mqtt
