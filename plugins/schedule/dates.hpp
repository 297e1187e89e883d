// Dates and ranges of dates, as a pack spells them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace belfry::schedule {

using Day = std::chrono::local_days;

struct DateRange {
  Day first;
  Day last;
};

// One date, or two with `..` between them. Throws std::invalid_argument, which says how to fix it.
DateRange parse_dates(std::string_view text);

// As 2027-12-25.
std::string spell(Day day);

}  // namespace belfry::schedule
