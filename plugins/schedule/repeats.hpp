// Gives each RRULE its end, and keeps a calendar's rules within the work that they may cause.
#pragma once

#include "timeline.hpp"

namespace belfry::schedule {

class Repeats {
 public:
  // These throw CalendarError past a limit.
  Repeat for_event(const Rule& rule, LocalTime start, const Event& event);
  // Every occurrence after `start` up to `to`, for a rule of a zone whose clocks are at `offset`.
  std::vector<LocalTime> for_zone(const Rule& rule, LocalTime start, LocalTime to, Duration offset);

 private:
  Repeat make(const Rule& rule, LocalTime start);
  void check_budget(const Rule& rule) const;

  Budget loading_{10'000'000};
  Budget each_day_{500'000};
};

}  // namespace belfry::schedule
