// The events of an .ics file. Only reading one calls libical.
#pragma once

#include <string_view>

#include "timeline.hpp"

namespace belfry::schedule {

class Calendar {
 public:
  // Throws CalendarError.
  Calendar(std::string_view text, Zone site);

  // An all-day event on `day` or a timed one at `moment`, or null.
  const Event* find(Day day, WallTime moment) const;

 private:
  Timeline all_day_;  // in which a date is that day in UTC
  Timeline timed_;
};

}  // namespace belfry::schedule
