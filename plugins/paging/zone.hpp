#pragma once

#include <belfry/host.hpp>

#include "audio/playback.hpp"
#include "audio/udp.hpp"
#include "paging/formats.hpp"

namespace belfry::paging {

struct ZoneSettings {
  std::string name;
  audio::Endpoint destination;
  std::string interface;  // or empty
  int hops;
};

// One stream of audio. The host keeps its queue, and gives it one page at a time.
class PagingZone {
 public:
  PagingZone(Host host, ZoneSettings settings, std::unique_ptr<Format> format);

  void play(const Attempt& attempt, audio::Programme programme);
  void cancel(uint64_t attempt);
  void stop();

  // When `beat` is next wanted; or never, as the greatest time.
  audio::Clock::time_point due() const { return due_; }
  void beat();

 private:
  struct Page {
    uint64_t attempt;
    std::string action;
    audio::Playback playback;
  };

  std::error_code reach_interface();
  Answer outcome() const;
  Answer unsent(std::error_code error) const;
  void end_page(const Answer& answer);

  Host host_;
  ZoneSettings settings_;
  std::unique_ptr<Format> format_;
  audio::UdpSocket socket_;
  std::optional<Page> page_;
  std::optional<Page> last_;  // the page before, as far as it got
  audio::Clock::time_point due_ = audio::Clock::time_point::max();
};

}  // namespace belfry::paging
