#include "sip/keys.hpp"

#include <belfry/text.hpp>

#include "audio/rtp.hpp"
#include "net/address.hpp"

namespace belfry::sip {

std::optional<char> key_in_info(std::string_view body) {
  const std::string lower = ascii_lower(body);
  for (const std::string_view line : split(lower, '\n')) {
    const auto sides = split(line, '=');
    if (sides.size() > 1 && trim(sides[0]) != "signal") continue;
    const std::string_view name = trim(sides.back());
    size_t code = net::parse_number(name, keypad.size()).value_or(keypad.size());
    if (name.size() == 1) code = ascii_lower(keypad).find(name);
    if (code < keypad.size()) return keypad[code];
  }
  return std::nullopt;
}

std::optional<char> RtpKeys::take(std::string_view datagram, int payload_type) {
  const auto packet = audio::RtpPacket::parse(datagram);
  if (!packet || packet->payload_type != payload_type || packet->payload.size() < 4) {
    return std::nullopt;
  }
  const auto code = static_cast<uint8_t>(packet->payload[0]);
  if (code >= keypad.size()) return std::nullopt;

  const std::tuple press{packet->source, packet->timestamp, keypad[code]};
  if (std::ranges::find(last_presses_, press) != last_presses_.end()) return std::nullopt;
  last_presses_.push_back(press);
  if (last_presses_.size() > 8) last_presses_.pop_front();
  return keypad[code];
}

}  // namespace belfry::sip
