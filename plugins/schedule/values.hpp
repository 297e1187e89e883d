// Reads the values of a calendar's properties, with libical. Each throws CalendarError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "content.hpp"
#include "recurrence.hpp"

namespace belfry::schedule {

// A date, or a date and time, as written.
struct Stamp {
  LocalTime time;
  bool is_date = false;
  bool is_utc = false;
  std::string zone;  // empty if it names none
  size_t line = 0;
};

// Days are days on the clocks, which a clock change makes shorter or longer.
struct Length {
  std::chrono::days days{};
  Duration exact{};
};

// An item of RDATE or EXDATE, which may have its own end or length.
struct Period {
  Stamp start;
  std::optional<Stamp> end{};
  std::optional<Length> length{};
};

struct Rule {
  Pattern pattern;
  int count = 0;  // 0 for no limit
  std::optional<Stamp> until;
  size_t line = 0;
};

Stamp read_stamp(const Property& property);
Length read_length(const Property& property);
std::vector<Period> read_periods(const Property& property);
Rule read_rule(const Property& property);
Duration read_offset(const Property& property);
// Empty if there is no property, or no value.
std::string read_text(const Property* property);
// Whether the part has that property, with `word` as its value in any letter case.
bool says(const Component& part, std::string_view property, std::string_view word);
// Whether a RECURRENCE-ID stands for all later occurrences too.
bool reaches_onward(const Property& property);

}  // namespace belfry::schedule
