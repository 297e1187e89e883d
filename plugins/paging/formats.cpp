#include "paging/formats.hpp"

#include <utility>

namespace belfry::paging {
namespace {

using namespace audio;

class Rtp : public Format {
 public:
  explicit Rtp(Codec codec) : codec_(codec) {}

  bool takes_audio() const override { return true; }

  Beat beat(bool /*playing*/, const std::optional<Frame>& frame) override {
    if (frame) return {writer_.packet(*frame, codec_), frame_time};
    writer_.pause();
    return {};
  }

 private:
  Codec codec_;
  RtpWriter writer_;
};

// As in Polycom's Engineering Advisory 70568: alerts, audio, a short rest, and end packets.
class Poly : public Format {
 public:
  explicit Poly(std::string header) : header_(std::move(header)) {}

  bool takes_audio() const override { return alerts_ == alert_count && ends_ == 0; }

  Beat beat(bool playing, const std::optional<Frame>& frame) override {
    if (alerts_ == 0 && !playing) return {};
    if (alerts_ < alert_count) {
      ++alerts_;
      return {alert + header_, signal_time};
    }
    // A page that comes during the rest goes straight on, and so cuts in with no new alerts.
    if (frame) return {transmit + header_ + audio_part(*frame), frame_time};
    if (++rests_ <= 2) return {"", frame_time};
    if (++ends_ == end_count) {
      alerts_ = rests_ = ends_ = 0;
      previous_.clear();
    }
    return {end + header_, signal_time};
  }

 private:
  static constexpr char alert = '\x0F';
  static constexpr char transmit = '\x10';
  static constexpr char end = '\xFF';
  static constexpr int alert_count = 31;
  static constexpr int end_count = 12;
  static constexpr auto signal_time = 30ms;

  // Each packet but the first repeats the frame before its own, in case that was lost.
  std::string audio_part(const Frame& frame) {
    constexpr uint32_t pcmu_and_no_flags = 0;
    rests_ = 0;
    const std::string repeated = std::exchange(previous_, encode(frame, Codec::pcmu));
    samples_ += frame.size();
    return big_endian(pcmu_and_no_flags, 2) + big_endian(samples_, 4) + repeated + previous_;
  }

  std::string header_;  // all that follows a packet's first byte
  int alerts_ = 0;
  int rests_ = 0;
  int ends_ = 0;
  uint32_t samples_ = 0;
  std::string previous_;
};

}  // namespace

std::unique_ptr<Format> rtp_format(Codec codec) { return std::make_unique<Rtp>(codec); }

std::unique_ptr<Format> poly_format(uint8_t channel, uint32_t serial, std::string caller_id) {
  caller_id.resize(poly_caller_id_size);
  return std::make_unique<Poly>(big_endian(channel, 1) + big_endian(serial, 4) +
                                big_endian(poly_caller_id_size, 1) + caller_id);
}

}  // namespace belfry::paging
