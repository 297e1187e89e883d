// Replays real data, and compares the output with answers that owe nothing to the engine.
#include <fmt/chrono.h>
#include <gtest/gtest.h>

#include <iomanip>
#include <set>
#include <sstream>

#include <belfry/text.hpp>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using Lines = std::vector<std::string>;

time_t seconds_of(std::string_view text) {
  std::tm parts{};
  std::istringstream(std::string(text)) >> std::get_time(&parts, "%Y-%m-%d %H:%M:%S");
  return timegm(&parts);
}

std::string in_utc(time_t time) { return fmt::format("{:%FT%T}.000Z", fmt::gmtime(time)); }

// The time and text of each `log`.
Lines replay(const std::string& pack, const std::string& steps) {
  const Folder folder;
  const Result result =
      run(belfry_command({"replay", folder.write("site.toml", pack), "-"}), steps);
  EXPECT_EQ(result.status, 0) << result.err;
  Lines lines;
  for (const Value& line : json_lines(result.out))
    lines.push_back(line["at"].string() + " " + line["with"]["text"].string());
  return lines;
}

// The calendar has an event for each day off, and for each weekend day that is worked instead.
TEST(PublicData, AScheduleFollowsChinasHolidaysOf2025) {
  const Value list = json(read_file(DATA_FOLDER "/holidays-cn-2025.json"));
  std::set<std::string> listed;
  for (const Value& day : list["days"].items()) listed.insert(day["date"].string());
  ASSERT_FALSE(listed.empty());

  constexpr time_t hour = 3600;
  std::string steps;
  Lines expected;
  for (time_t day = seconds_of("2025-01-01 00:00:00"); day < seconds_of("2026-01-01 00:00:00");
       day += 24 * hour) {
    for (const time_t local : {day, day + (12 * hour), day + (24 * hour) - 1}) {
      const std::string at = in_utc(local - (8 * hour));
      steps += to_json(Value::object({{"at", at}, {"signal", "ask"}})) + '\n';
      expected.push_back(at + (listed.contains(in_utc(day).substr(0, 10)) ? " listed" : " plain"));
    }
  }
  EXPECT_EQ(replay(R"(
site.timezone = "Asia/Shanghai"
[[rule]]
id = "listed"
on = "ask"
require = { type = "schedule", only = ")" DATA_FOLDER R"(/holidays-cn-2025.ics" }
do = [{ action = "log", text = "listed" }]
[[rule]]
id = "plain"
on = "ask"
require = { type = "schedule", except = ")" DATA_FOLDER R"(/holidays-cn-2025.ics" }
do = [{ action = "log", text = "plain" }]
)",
                   steps),
            expected);
  fmt::print("{} days, of which {} are listed\n", expected.size() / 3, listed.size());
}

struct Reading {
  time_t at;
  double value;
};

struct Thresholds {
  int raise_below;
  int raise_minutes;
  int clear_above;
  int clear_minutes;
};

// Looks for each unbroken run of readings past the threshold that lasts long enough. A reading at
// the very end of the wait is too late to break it, and one from the past counts as of now.
Lines changes_in(std::vector<Reading> readings, const Thresholds& limits) {
  for (size_t i = 1; i < readings.size(); ++i)
    readings[i].at = std::max(readings[i].at, readings[i - 1].at);
  Lines changes;
  bool active = false;
  const auto past = [&](const Reading& it) {
    return active ? it.value > limits.clear_above : it.value < limits.raise_below;
  };
  for (auto first = readings.begin();
       (first = std::find_if(first, readings.end(), past)) != readings.end();) {
    const auto broken = std::find_if_not(first, readings.end(), past);
    const time_t due =
        first->at + (time_t{60} * (active ? limits.clear_minutes : limits.raise_minutes));
    if (due <= (broken == readings.end() ? readings.back() : *broken).at) {
      active = !active;
      changes.push_back(in_utc(due) + (active ? " raised" : " cleared"));
    }
    first = broken;
  }
  return changes;
}

TEST(PublicData, AnAlarmFollowsAFailingMachinesTemperature) {
  const std::string table = read_file(DATA_FOLDER "/machine-temperature.csv");
  const auto rows = split(trim(table), '\n');
  std::vector<Reading> readings;
  std::string steps;
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const auto cells = split(trim(row), ',');
    readings.push_back({seconds_of(cells.at(0)), std::stod(std::string(cells.at(1)))});
    steps +=
        fmt::format("{{\"at\":\"{}\",\"point\":\"machine\",\"value\":{}}}\n", cells[0], cells[1]);
  }
  ASSERT_FALSE(std::ranges::is_sorted(readings, {}, &Reading::at)) << "the clock should step back";

  // The readings cross the last of these while the clock is behind.
  for (const Thresholds limits : {Thresholds{50, 30, 60, 15}, {80, 12, 85, 0}, {94, 5, 94, 5}}) {
    const Lines expected = changes_in(readings, limits);
    ASSERT_FALSE(expected.empty());
    EXPECT_EQ(replay(fmt::format(R"(
site.timezone = "UTC"
[[alarm]]
id = "cold"
raise = {{ on = "machine", if = "value < {}", for = "{}m" }}
clear = {{ if = "value > {}", for = "{}m" }}
steps = [{{ do = [{{ action = "log", text = "raised" }}] }}]
on_clear = [{{ action = "log", text = "cleared" }}]
)",
                                 limits.raise_below, limits.raise_minutes, limits.clear_above,
                                 limits.clear_minutes),
                     steps),
              expected);
    fmt::print("{} readings, below {}: {} raises and {} clears\n", readings.size(),
               limits.raise_below, (expected.size() + 1) / 2, expected.size() / 2);
  }
}

}  // namespace
}  // namespace belfry::test
