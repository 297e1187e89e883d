#include "language/trigger.hpp"

namespace belfry {

// Only the slash is escaped, so that a capture reads the same in an alarm's name as in its signal.
std::optional<std::string> Key::part(std::string_view name, const Scope& scope) {
  const Value& named = scope.named(name);
  const Value& value = named.is_null() && name == "signal" ? scope.signal : named;
  if (value.is_null()) return std::nullopt;
  std::string text = to_text(value);
  if (text.find('/') == std::string::npos) return text;
  return percent_encode(text, [](uint8_t byte) { return byte == '/'; });
}

std::optional<std::string> Key::of(const Scope& scope) const {
  std::string whole;
  for (const std::string& name : names) {
    const auto text = part(name, scope);
    if (!text) return std::nullopt;
    if (&name != names.data()) whole += '/';
    whole += *text;
  }
  return whole;
}

}  // namespace belfry
