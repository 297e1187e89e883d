#include "site.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace belfry::test {
namespace {

std::string step(const std::string& time, size_t number) {
  return fmt::format("{{\"at\":\"{}\",\"signal\":\"ask\",\"fields\":{{\"n\":{}}}}}\n", time,
                     number);
}

}  // namespace

std::string calendar_of(const std::vector<std::string>& events) {
  std::string text = "BEGIN:VCALENDAR\n";
  for (const std::string& event : events) text += "BEGIN:VEVENT\n" + event + "\nEND:VEVENT\n";
  return text + "END:VCALENDAR\n";
}

ScheduleSite::ScheduleSite(const std::vector<std::string>& schedules, const std::string& calendar,
                           const std::string& zone)
    : count_(schedules.size()) {
  std::string pack = fmt::format("site.timezone = '{}'\n", zone);
  for (size_t i = 0; i < count_; ++i) {
    pack += fmt::format(R"([[rule]]
id = "r{}"
on = "ask"
require = {{ type = "schedule", {} }}
do = [{{ action = "log", text = "{{n}}" }}]
)",
                        i, schedules[i]);
  }
  folder_.write("site.toml", pack);
  folder_.write("days.ics", calendar);
}

std::vector<std::vector<bool>> ScheduleSite::met(const std::vector<std::string>& times) const {
  std::string steps;
  for (size_t i = 0; i < times.size(); ++i) steps += step(times[i], i);
  const Result result = run(belfry_command({"replay", folder_.path("site.toml"), "-"}), steps);
  EXPECT_EQ(result.status, 0) << result.err;
  std::vector all(count_, std::vector<bool>(times.size()));
  for (const Value& line : json_lines(result.out)) {
    all.at(std::stoul(line["rule"].string().substr(1)))
        .at(std::stoul(line["with"]["text"].string())) = true;
  }
  return all;
}

void ScheduleSite::expect(const std::vector<std::string>& marked_times) const {
  std::vector<std::string> times = marked_times;
  for (std::string& time : times) time.erase(0, 1);
  const std::vector<bool> answers = met(times).front();
  for (size_t i = 0; i < times.size(); ++i)
    EXPECT_EQ((answers[i] ? "+" : "-") + times[i], marked_times[i]);
}

std::string ScheduleSite::explain(const std::string& time) const {
  return run(belfry_command({"replay", folder_.path("site.toml"), "-", "--explain"}), step(time, 0))
      .out;
}

std::string ScheduleSite::refusal() const {
  const Result result = run(belfry_command({"check", folder_.path("site.toml")}));
  EXPECT_EQ(result.status, 1) << result.err;
  return result.out + result.err;
}

ScheduleSite keeping_to(const std::string& calendar, const std::string& zone) {
  return ScheduleSite({"only = 'days.ics'"}, calendar, zone);
}

}  // namespace belfry::test
