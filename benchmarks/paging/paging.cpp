// How soon a dial code is heard, and how evenly. Packets are timed by the kernel as they arrive.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "plugins/sip/peers.hpp"
#include "plugins/sip/phone.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;
using Times = std::vector<Milliseconds>;

constexpr int trials = 100;
constexpr int zone_count = 20;

void print(const char* what, Times times, const char* goal) {
  std::ranges::sort(times);
  const auto percentile = [&](size_t n) { return times.at((times.size() - 1) * n / 100).count(); };
  fmt::print("{:<46} median {:5.2f}  p99 {:5.2f}  worst {:5.2f} ms of {:<6} goal: {}\n", what,
             percentile(50), percentile(99), percentile(100), times.size(), goal);
}

void wait_for(const auto& condition) {
  if (!eventually(condition)) throw std::runtime_error("no audio came");
}

class Bench {
 public:
  // Until the first packet that is not silence, in the first zone.
  Milliseconds dial(const std::string& code) {
    const auto before = static_cast<ptrdiff_t>(zones_[0].count());
    const std::string invite = phone_.invite(code);
    const auto sent = std::chrono::system_clock::now();
    phone_.dial(invite);
    std::optional<Milliseconds> taken;
    wait_for([&] {
      const auto packets = zones_[0].packets();
      const auto first =
          std::find_if(packets.begin() + before, packets.end(), [](const Packet& it) {
            return it.bytes.find_first_not_of("\xFF\x7F", 12) != std::string::npos;
          });
      if (first != packets.end()) taken = first->at - sent;
      return taken.has_value();
    });
    phone_.ask(phone_.request("BYE"));
    return *taken;
  }

  Times from_rest(const std::string& code) {
    Times times;
    for (int i = 0; i <= trials; ++i) {
      const Milliseconds taken = dial(code);
      if (i > 0) times.push_back(taken);  // the first fills the cache
      stop();
    }
    return times;
  }

  // The page that is cut is silence, so the first sound is the emergency's.
  Times cutting_in() {
    Times times;
    site_.emit("notice");
    for (int i = 0; i < trials; ++i) {
      std::this_thread::sleep_for(40ms + (i * 200us));  // at every point of the beat
      times.push_back(dial("*3"));
      stop();
    }
    stop();
    return times;
  }

  Times spacing_errors() {
    const auto began = std::chrono::system_clock::now();
    site_.emit("everywhere");
    std::this_thread::sleep_for(15s);
    stop();
    Times errors;
    for (const Ear& zone : zones_) {
      const auto packets = zone.packets();
      for (size_t i = 1; i < packets.size(); ++i) {
        if (packets[i - 1].at < began) continue;
        errors.emplace_back(abs(packets[i].at - packets[i - 1].at - 20ms));
      }
    }
    return errors;
  }

  size_t events_of_fifty_calls() {
    const auto dialled = sipp_dials("*4", port_, {"-m", "50", "-l", "50", "-r", "50", "-rp", "1"});
    if (!dialled) throw std::runtime_error(dialled.message());
    return site_.events("phones/dial/*4/").size();
  }

 private:
  void stop() {
    site_.emit("stop");
    std::this_thread::sleep_for(60ms);
  }

  std::string pack() const {
    std::string zones;
    std::string pages;
    for (int i = 0; i < zone_count; ++i) {
      zones += fmt::format("zones.z{}.address = '{}'\n", i, zones_.at(i).address());
      pages += fmt::format(
          "{{ action = 'pa.page', zone = 'z{0}', tone = 'alert', say = 'Lockdown in zone {0}', "
          "repeat = 10, background = true }},",
          i);
    }
    return fmt::format(R"(
rule = [
  {{ id = "tone", on = "phones/dial/*1/*", do = [{{ {0}, tone = "alert" }}] }},
  {{ id = "speech", on = "phones/dial/*2/*", do = [{{ {0}, say = "Lockdown" }}] }},
  {{ id = "cut", on = "phones/dial/*3/*", priority = "emergency", do = [{{ {0}, tone = "alert" }}] }},
  {{ id = "notice", on = "notice", do = [{{ {0}, play = "{1}" }}] }},
  {{ id = "everywhere", on = "everywhere", do = [{2}] }},
  {{ id = "stop", on = "stop", do = [{{ action = "pa.stop" }}] }},
]
device.phones = {{ type = "sip", listen = "127.0.0.1:{3}", allow = "127.0.0.1" }}
[device.pa]
type = "paging"
{4})",
                       "action = 'pa.page', zone = 'z0'",
                       sine_file(files_.path("silence.wav"), 0, 50), pages, port_, zones);
  }

  Folder files_;
  std::array<Ear, zone_count> zones_;
  int port_ = free_port();
  Phone phone_{port_};
  LiveSite site_{pack()};
};

}  // namespace
}  // namespace belfry::test

int main() {
  using namespace belfry::test;
  Bench bench;
  print("INVITE to a page's first audio, a tone", bench.from_rest("*1"), "under 20 ms");
  print("INVITE to a page's first audio, cached speech", bench.from_rest("*2"), "under 20 ms");
  print("INVITE to an emergency that cuts in", bench.cutting_in(), "within 40 ms");
  print("Error in packet spacing, 20 zones", bench.spacing_errors(), "p99 within 2 ms");
  fmt::print("50 calls at once gave {} events; goal: exactly 50\n", bench.events_of_fifty_calls());
}
