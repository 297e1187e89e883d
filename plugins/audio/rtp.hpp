#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "audio/sound.hpp"

namespace belfry::audio {

// The two kinds of G.711, by their RTP payload types.
enum class Codec : uint8_t { pcmu = 0, pcma = 8 };

std::string encode(const Frame& frame, Codec codec);
std::string big_endian(uint32_t number, size_t bytes);

// One source, whose sequence numbers and clock run on from one message to the next.
class RtpWriter {
 public:
  RtpWriter();

  std::string packet(const Frame& frame, Codec codec);
  // Says that the next packet does not follow straight on.
  void pause();

 private:
  uint32_t source_;
  uint16_t sequence_;
  uint32_t timestamp_;
  std::optional<Clock::time_point> paused_since_ = Clock::now();
};

struct RtpPacket {
  int payload_type;
  uint32_t timestamp;
  uint32_t source;
  std::string_view payload;

  static std::optional<RtpPacket> parse(std::string_view datagram);
};

}  // namespace belfry::audio
