// Works out an RRULE's occurrences near any time, without going through the earlier ones.
// libical's iterator cannot be stopped while it searches, and ends at a fixed year.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <belfry/time.hpp>

#include "dates.hpp"

namespace belfry::schedule {

enum class Frequency : uint8_t { secondly, minutely, hourly, daily, weekly, monthly, yearly };

// An RRULE without its end. Negative numbers count from the end.
struct Pattern {
  struct Weekday {
    std::chrono::weekday day;
    int position = 0;  // 0 for every one
  };

  Frequency frequency = Frequency::daily;
  int64_t interval = 1;
  std::chrono::weekday week_start = std::chrono::Monday;
  std::vector<int> months, weeks, year_days, month_days, hours, minutes, seconds, positions;
  std::vector<Weekday> weekdays;
};

// Steps of work that may still be done.
struct Budget {
  int64_t steps = INT64_MAX;
};

class Recurrence {
 public:
  Recurrence(Pattern pattern, LocalTime start);

  // Visits the occurrences after the start, from `from` to `to` inclusive and in order, until
  // `visit` returns false or the budget is below zero.
  void each(LocalTime from, LocalTime to, Budget& budget,
            const std::function<bool(LocalTime)>& visit) const;
  // At most how many times `each` looks at in a stretch of this length.
  int64_t times_in(Duration stretch) const;
  // The steps that any call of `each` may take on top of those.
  int64_t overhead() const;

 private:
  void fill_in_from_start();
  // Periods are the seconds, days, months and so on of the frequency, numbered.
  int64_t period_of(LocalTime time) const;
  LocalTime start_of(int64_t period) const;
  // The days of a period that the pattern picks, or the period itself if it is under a day.
  void pick(LocalTime first, LocalTime last, Budget& budget, std::vector<LocalTime>& picked) const;
  bool picks_day(Day day) const;
  bool picks_week(Day day) const;
  bool picks_time(Duration time) const;
  std::vector<LocalTime> at_positions(const std::vector<LocalTime>& picked) const;

  Pattern pattern_;
  LocalTime start_;
  std::vector<Duration> offsets_;  // of the occurrences, from what `pick` gives
};

}  // namespace belfry::schedule
