// Keypad presses (DTMF), which come in RTP or in INFO requests.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <tuple>

namespace belfry::sip {

// The keys in the order of their event codes (RFC 4733).
inline constexpr std::string_view keypad = "0123456789*#ABCD";

// "Signal= 5" as application/dtmf-relay, or "5" as application/dtmf. Some send * as 10, and #
// as 11.
std::optional<char> key_in_info(std::string_view body);

// One press is many packets with one timestamp, and they may come late or out of order.
class RtpKeys {
 public:
  // The key, if this is the first that is heard of a press.
  std::optional<char> take(std::string_view datagram, int payload_type);

 private:
  std::deque<std::tuple<uint32_t, uint32_t, char>> last_presses_;  // source, timestamp and key
};

}  // namespace belfry::sip
