// Kills the real belfry and its plugins under load. Witnesses outside it count what was done.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <map>

#include "store/rounds.hpp"
#include "support/dice.hpp"
#include "testimony.hpp"

namespace belfry::test {
namespace {

// Each event is numbered with the microsecond in which it was raised.
constexpr const char* rules = R"~(
[[rule]]
id = "each"
on = "source/press"
do = [
  { action = "pager.send", what = "sent {n}" },
  { action = "wait", for = "20ms" },
  { action = "pager.fire", what = "fired {n}", fallback = { action = "spare.send", what = "excused {n}" } },
]
[[rule]]
id = "sort"
on = "source/press"
do = { action = "emit", signal = "call/{(n - n % 50000) / 50000}", fields = { n = "{n}" } }
[[rule]]
id = "once"
on = "call/{key}"
recency = { type = "device", period = "1d" }
do = [
  { action = "pager.send", what = "paged {n}" },
  { action = "pager.pulse", output = "door{key}", for = "30ms" },
]
)~";
constexpr int64_t microseconds_of_a_key = 50000;

// The signal goes to a process only while it is a child of this belfry.
bool kill_a_plugin(const Process& belfry, const std::string& device) {
  const std::string children = read_file(fmt::format("/proc/{0}/task/{0}/children", belfry.pid()));
  for (const std::string_view child : split(children, ' ')) {
    if (!child.empty() &&
        read_file(fmt::format("/proc/{}/cmdline", child)).ends_with(device + '\0'))
      return kill(std::stoi(std::string(child)), SIGKILL) == 0;
  }
  return false;
}

struct Tally {
  explicit Tally(const std::string& testimony) {
    for (const std::string_view line : split(testimony, '\n')) {
      const auto words = split(line, ' ');
      if (words.size() != 2) continue;
      if (words[0] == "on" || words[0] == "off") {
        doors[std::string(words[1])] = words[0] == "on";
      } else {
        ++times[std::string(words[0])][std::stoll(std::string(words[1]))];
      }
    }
  }

  size_t confirmed_without(const char* deed, const char* other = "") {
    return std::ranges::count_if(times["confirmed"], [&](const auto& it) {
      return !times[deed].contains(it.first) && !times[other].contains(it.first);
    });
  }
  size_t repeated(const char* deed) {
    return std::ranges::count_if(times[deed], [](const auto& it) { return it.second > 1; });
  }
  // The keys with a confirmed event that had no page, and that had pages for two such events.
  std::pair<size_t, size_t> keys_unpaged_and_paged_twice() {
    std::map<int64_t, size_t> confirmed_pages;
    std::map<int64_t, size_t> pages;
    for (const auto& [n, count] : times["paged"]) ++pages[n / microseconds_of_a_key];
    for (const auto& [n, count] : times["confirmed"])
      confirmed_pages[n / microseconds_of_a_key] += times["paged"].count(n);
    return {std::ranges::count_if(confirmed_pages, [&](auto& it) { return pages[it.first] == 0; }),
            std::ranges::count_if(confirmed_pages, [](auto& it) { return it.second > 1; })};
  }

  std::map<std::string, std::map<int64_t, int>> times;
  std::map<std::string, bool> doors;
};

TEST(Kills, LoseNothingConfirmedAndRepeatNothingUnsafe) {
  // The promise holds while a commit takes under 250 ms, which a shared disk's may not.
  setenv("TMPDIR", "/dev/shm", 0);
  const Testimony testimony;
  const std::string pack = testimony.device("pager") + testimony.device("spare");
  LiveSite site(pack + rules);
  site.stop();
  site.folder().write("site.toml",
                      pack + testimony.device("source", "raises_every = '2ms'") + rules);
  Dice dice(1);
  size_t plugins_killed = 0;
  const auto linger = [&] { std::this_thread::sleep_for(dice.below(80'000) * 1us); };
  for (unsigned round = 0; round < rounds(12); ++round) {
    // Some lives end while belfry is still starting.
    if (dice.one_in(5)) {
      const Process brief(run_command(site));
      linger();
    }
    const auto size = std::filesystem::file_size(testimony.path());
    Process belfry(run_command(site));
    ASSERT_TRUE(eventually([&] {
      std::ifstream file(testimony.path());
      std::string line;
      for (file.seekg(static_cast<std::streamoff>(size)); std::getline(file, line);) {
        if (line.starts_with("confirmed")) return true;
      }
      return false;
    })) << belfry.err();
    linger();
    plugins_killed += kill_a_plugin(belfry, dice.pick({"source", "pager", "pager"})) ? 1 : 0;
    linger();
    if (dice.one_in(4)) std::this_thread::sleep_for(300ms);
    belfry.signal(SIGKILL);
    EXPECT_EQ(belfry.wait(), 128 + SIGKILL) << belfry.err();
  }

  site.folder().write("site.toml", pack + rules);
  site.start();
  ASSERT_TRUE(eventually([&] { return site.status()["counts"]["runs"] == 0; }, 120s));
  site.stop();
  EXPECT_FALSE(std::filesystem::exists(site.folder().path("state/damaged-1.db")));
  Tally tally(testimony.text());
  const size_t lost = tally.confirmed_without("sent") + tally.confirmed_without("fired", "excused");
  const auto [unpaged, paged_twice] = tally.keys_unpaged_and_paged_twice();
  const auto stuck = std::ranges::count_if(tally.doors, [](auto& it) { return it.second; });
  fmt::print(
      "{} kills of belfry under load, {} of its plugins\n{} events confirmed, {} actions lost\n"
      "safe to repeat: {} sent, {} more than once\n"
      "not safe to repeat: {} sent, {} more than once, {} left to their fallback\n"
      "recency: {} keys not paged, {} paged twice\npulses: {} outputs, {} left on\n",
      rounds(12), plugins_killed, tally.times["confirmed"].size(), lost, tally.times["sent"].size(),
      tally.repeated("sent"), tally.times["fired"].size(), tally.repeated("fired"),
      tally.times["excused"].size(), unpaged, paged_twice, tally.doors.size(), stuck);
  EXPECT_GT(plugins_killed, 0U);
  EXPECT_EQ(lost + unpaged, 0U);
  EXPECT_EQ(tally.repeated("fired") + paged_twice, 0U);
  EXPECT_EQ(stuck, 0);
}

TEST(SecondBelfry, OutwaitsALockThatLingersAfterAKill) {
  LiveSite site("");
  site.kill();
  Process lingering({"flock", site.folder().path("state"), "sh", "-c", "echo held; sleep 0.3"});
  ASSERT_TRUE(eventually([&] { return !lingering.out().empty(); }));
  EXPECT_NO_THROW(site.start());
}

TEST(SecondBelfry, OfManyStartedAtOnceOneRuns) {
  const Testimony testimony;
  LiveSite site(testimony.device("pager"));
  site.kill();
  site.folder().write("site.toml", testimony.device("pager") + R"(
    rule = [{ id = "r", on = "belfry/started", do = { action = "pager.send", what = "up" } }])");
  std::list<Process> rivals;
  while (rivals.size() < 8) rivals.emplace_back(run_command(site));
  ASSERT_TRUE(eventually([&] { return std::ranges::count_if(rivals, &Process::running) <= 1; }));
  ASSERT_TRUE(testimony.comes_to("up"));
  site.emit("answers");
  for (Process& rival : rivals)
    EXPECT_TRUE(rival.running() || rival.err().find("another belfry") != std::string::npos);
  EXPECT_EQ(testimony.count("up"), 1U);
}

}  // namespace
}  // namespace belfry::test
