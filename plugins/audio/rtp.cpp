#include "audio/rtp.hpp"

#include <random>

// clang-format off: these need one another, in this order
#include <spandsp/telephony.h>
#include <spandsp/bit_operations.h>
#include <spandsp/g711.h>
// clang-format on

namespace belfry::audio {
namespace {

constexpr size_t header_size = 12;

uint32_t number_at(std::string_view bytes, size_t offset, size_t size) {
  uint32_t number = 0;
  for (const char byte : bytes.substr(offset, size)) {
    number = (number << 8U) | static_cast<uint8_t>(byte);
  }
  return number;
}

}  // namespace

std::string encode(const Frame& frame, Codec codec) {
  const auto compress = codec == Codec::pcmu ? linear_to_ulaw : linear_to_alaw;
  std::string bytes;
  bytes.reserve(frame.size());
  for (const int16_t sample : frame) bytes += static_cast<char>(compress(sample));
  return bytes;
}

std::string big_endian(uint32_t number, size_t bytes) {
  std::string written;
  while (bytes-- > 0) written += static_cast<char>(number >> (8 * bytes));
  return written;
}

RtpWriter::RtpWriter() {
  std::random_device random;
  source_ = random();
  sequence_ = random();
  timestamp_ = random();
}

std::string RtpWriter::packet(const Frame& frame, Codec codec) {
  constexpr uint32_t version_2 = 0x8000;
  const uint32_t marker = paused_since_ ? 0x80 : 0;
  if (paused_since_) timestamp_ += (Clock::now() - *paused_since_) / frame_time * frame.size();
  paused_since_.reset();
  timestamp_ += frame.size();
  return big_endian(version_2 | marker | static_cast<uint32_t>(codec), 2) +
         big_endian(++sequence_, 2) + big_endian(timestamp_, 4) + big_endian(source_, 4) +
         encode(frame, codec);
}

void RtpWriter::pause() {
  if (!paused_since_) paused_since_ = Clock::now();
}

std::optional<RtpPacket> RtpPacket::parse(std::string_view datagram) {
  const uint32_t first = number_at(datagram, 0, 1);
  size_t start = header_size + (size_t{4} * (first & 0x0FU));
  if (first >> 6U != 2 || start > datagram.size()) return std::nullopt;
  const bool extended = (first & 0x10U) != 0;
  if (extended) start += 4 + (size_t{4} * (number_at(datagram, start, 4) & 0xFFFFU));
  if (start > datagram.size()) return std::nullopt;
  return RtpPacket{static_cast<int>(number_at(datagram, 1, 1) & 0x7FU), number_at(datagram, 4, 4),
                   number_at(datagram, 8, 4), datagram.substr(start)};
}

}  // namespace belfry::audio
