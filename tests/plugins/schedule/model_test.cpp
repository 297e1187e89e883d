// Compares schedules with answers that are worked out in other ways.
#include <cctz/time_zone.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "site.hpp"

namespace belfry::test {
namespace {

using namespace std::chrono_literals;
using Moment = std::chrono::sys_seconds;

constexpr int day_count = 12;
constexpr std::array day_names = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

// From a fixed seed. RapidCheck would need a belfry for each case, and these share one.
int number(int least, int most) {
  static std::minstd_rand source(1);  // NOLINT(bugprone-random-generator-seed)
  return std::uniform_int_distribution(least, most)(source);
}

// Some days from a Monday, with a clock change among them.
struct Stretch {
  cctz::civil_second at(int day, int minute) const {
    return cctz::civil_minute(monday + day) + minute;
  }
  Moment moment(int day, int minute) const { return rules().lookup(at(day, minute)).pre; }
  std::string written(const char* format, int day, int minute = 0) const {
    return cctz::format(format, cctz::convert(at(day, minute), cctz::utc_time_zone()),
                        cctz::utc_time_zone());
  }
  cctz::time_zone rules() const {
    cctz::time_zone loaded;
    EXPECT_TRUE(cctz::load_time_zone(zone, &loaded));
    return loaded;
  }

  const char* zone;
  cctz::civil_day monday;
};

// A list for `only` or `except`, with each day and each span that it covers written out.
struct Listed {
  explicit Listed(const Stretch& stretch) {
    first = number(0, day_count);
    last = first + number(0, 2);
    for (int day = first; day <= last; ++day) days.insert(day);
    for (int left = number(0, 3); left > 0; --left) add_event(stretch);
  }

  void add_event(const Stretch& stretch) {
    const bool all_day = number(0, 1) == 1;
    const int start = number(-20, 8);
    const int minute = 30 * number(0, 47);
    const int length = all_day ? number(1, 2) : number(1, 60);
    const int interval = number(1, 4);
    const int count = number(1, 12);
    const int left_out = start + (interval * number(0, 8));
    const std::string form =
        all_day ? ";VALUE=DATE:%Y%m%d" : fmt::format(";TZID={}:%Y%m%dT%H%M%S", stretch.zone);
    events.push_back(
        fmt::format("DTSTART{}\nDURATION:{}\nRRULE:FREQ=DAILY;INTERVAL={};COUNT={}\nEXDATE{}",
                    stretch.written(form.c_str(), start, minute),
                    all_day ? fmt::format("P{}D", length) : fmt::format("PT{}M", 30 * length),
                    interval, count, stretch.written(form.c_str(), left_out, minute)));
    for (int day = start; day < start + (count * interval); day += interval) {
      if (all_day) {
        if (day != left_out) days.insert({day, day + length - 1});
      } else if (stretch.moment(day, minute) != stretch.moment(left_out, minute)) {
        spans.emplace_back(stretch.moment(day, minute),
                           stretch.moment(day, minute) + (30min * length));
      }
    }
  }

  std::string option(const char* name, size_t id, const Stretch& stretch) const {
    return fmt::format(", {0} = ['{1}..{2}', '{0}{3}.ics']", name, stretch.written("%F", first),
                       stretch.written("%F", last), id);
  }

  bool covers(int day, Moment moment) const {
    return days.contains(day) || std::ranges::any_of(spans, [&](const auto& span) {
             return span.first <= moment && moment < span.second;
           });
  }

  int first;
  int last;
  std::vector<std::string> events;
  std::set<int> days;
  std::vector<std::pair<Moment, Moment>> spans;
};

// A schedule that is answered by trying each day's window in turn.
struct Model {
  explicit Model(const Stretch& where) : stretch(where), only(where), except(where) {}

  std::string table(size_t id) const {
    std::string text = "days = [";
    for (size_t day = 0; day < day_names.size(); ++day) {
      if (((weekdays >> day) & 1) != 0) text += fmt::format("'{}',", day_names[day]);
    }
    return fmt::format("{}], from = '{}', to = '{}', outside = {}{}{}", text,
                       stretch.written("%R", 0, from), stretch.written("%R", 0, to), outside,
                       has_only ? only.option("only", id, stretch) : "",
                       except.option("except", id, stretch));
  }

  bool met(Moment moment) const {
    const cctz::civil_second shown = cctz::convert(moment, stretch.rules());
    const int opens = from == to ? 0 : from;
    const int closes = from == to ? 1440 : to + (to < from ? 1440 : 0);
    for (int day = 0; day <= day_count; ++day) {
      if (stretch.at(day, opens) <= shown && shown < stretch.at(day, closes) &&
          ((weekdays >> (day % 7)) & 1) != 0 && (!has_only || only.covers(day, moment)) &&
          !except.covers(day, moment)) {
        return !outside;
      }
    }
    return outside;
  }

  Stretch stretch;
  Listed only;
  Listed except;
  int weekdays = number(1, 127) | number(0, 127);
  int from = 30 * number(0, 47);
  int to = number(0, 4) == 0 ? from : 30 * number(0, 47);
  bool has_only = number(0, 1) == 1;
  bool outside = number(0, 3) == 0;
};

TEST(Model, AgreesDayByDayAcrossClockChanges) {
  // Lord Howe moves by half an hour, Santiago at midnight, and Apia left out a whole day.
  const std::vector<Stretch> stretches = {{"Europe/Berlin", cctz::civil_day(2024, 3, 25)},
                                          {"America/Chicago", cctz::civil_day(2024, 10, 28)},
                                          {"Australia/Lord_Howe", cctz::civil_day(2024, 4, 1)},
                                          {"America/Santiago", cctz::civil_day(2024, 4, 1)},
                                          {"America/Santiago", cctz::civil_day(2024, 9, 2)},
                                          {"Pacific/Apia", cctz::civil_day(2011, 12, 26)}};
  for (const Stretch& stretch : stretches) {
    std::vector<Model> models;
    std::vector<std::string> tables(25);
    for (size_t i = 0; i < tables.size(); ++i) tables[i] = models.emplace_back(stretch).table(i);
    const ScheduleSite site(tables, "", stretch.zone);
    for (size_t i = 0; i < models.size(); ++i) {
      site.folder().write(fmt::format("only{}.ics", i), calendar_of(models[i].only.events));
      site.folder().write(fmt::format("except{}.ics", i), calendar_of(models[i].except.events));
    }
    std::vector<std::string> times;
    std::vector<std::vector<bool>> expected(models.size());
    for (Moment moment = stretch.moment(4, 0); moment < stretch.moment(8, 0); moment += 30min) {
      times.push_back(cctz::format("%FT%TZ", moment, cctz::utc_time_zone()));
      for (size_t i = 0; i < models.size(); ++i) expected[i].push_back(models[i].met(moment));
    }
    const auto met = site.met(times);
    for (size_t i = 0; i < models.size(); ++i)
      EXPECT_EQ(met[i], expected[i]) << stretch.zone << ": " << tables[i];
  }
}

TEST(Model, AgreesWithDateutilOnRandomRules) {
  const Result peer = run({"/usr/bin/python3", TEST_FOLDER "/random_rules.py", "60"});
  ASSERT_EQ(peer.status, 0) << peer.err;
  const Value answer = json(peer.out);
  const auto cases = answer["cases"].items();
  ASSERT_EQ(cases.size(), 60U);
  std::vector<std::string> times;
  for (const Value& time : answer["times"].items()) times.push_back(time.string());
  std::vector<std::string> schedules(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) schedules[i] = fmt::format("only = '{}.ics'", i);
  const ScheduleSite site(schedules, "", "UTC");
  for (size_t i = 0; i < cases.size(); ++i)
    site.folder().write(fmt::format("{}.ics", i), calendar_of({cases[i]["event"].string()}));

  const auto met = site.met(times);
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto wrong =
        std::ranges::mismatch(met[i], cases[i]["met"].items(), {}, {}, &Value::boolean);
    EXPECT_TRUE(wrong.in1 == met[i].end())
        << cases[i]["event"] << " at " << *(times.begin() + (wrong.in1 - met[i].begin()));
  }
}

}  // namespace
}  // namespace belfry::test
