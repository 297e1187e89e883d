// What a calendar of 10,000 events adds to loading a pack and to judging an event.
#include <fmt/format.h>

#include <chrono>
#include <stdexcept>

#include "support/live_site.hpp"

namespace {

using namespace belfry::test;

// One event in five repeats weekly without end.
std::string calendar() {
  std::string text = "BEGIN:VCALENDAR\n";
  for (int i = 0; i < 10'000; ++i) {
    text += fmt::format(
        "BEGIN:VEVENT\nUID:{}\nSUMMARY:Booking\nDTSTART;TZID=Europe/Berlin:{}{:02}{:02}T{:02}0000\n"
        "DURATION:PT45M\n{}END:VEVENT\n",
        i, 2015 + (i % 11), 1 + (i % 12), 1 + (i % 28), 7 + (i % 13),
        i % 5 == 0 ? "RRULE:FREQ=WEEKLY\n" : "");
  }
  return text + "END:VCALENDAR\n";
}

// The best of three replays, in seconds.
double replay(const std::string& require, int events, const char* gap) {
  const Folder folder;
  folder.write("days.ics", calendar());
  const std::string site = folder.write(
      "site.toml",
      "site.timezone = 'Europe/Berlin'\n[[rule]]\nid = 'r'\ngroup = 'g'\non = 'ask'\n" + require);
  std::string text;
  for (int i = 0; i < events; ++i)
    text += fmt::format("{{\"after\":\"{}\",\"signal\":\"ask\"}}\n", gap);
  const std::string steps = folder.write("steps.jsonl", text);
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    const Result result = run(belfry_command({"replay", site, steps}));
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    if (result.status != 0) throw std::runtime_error(result.err);
  }
  return best.count();
}

}  // namespace

int main() {
  const std::string require = "require = { type = 'schedule', only = 'days.ics' }";
  const auto added = [&](int events, const char* gap) {
    return replay(require, events, gap) - replay("", events, gap);
  };
  const double loading = added(1, "1s");
  fmt::print("loading                  {:6.0f} ms\n", loading * 1e3);
  fmt::print("an event                 {:6.2f} us (goal: under 10)\n",
             (added(1'000'000, "100ms") - loading) * 1e6 / 1'000'000);
  fmt::print("the first event of a day {:6.2f} ms (goal: under 5)\n",
             (added(1000, "1d") - loading) * 1e3 / 1000);
}
