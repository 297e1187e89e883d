// The dates, ranges and calendars that `only` or `except` lists.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <belfry/stage.hpp>

#include "calendar.hpp"
#include "dates.hpp"

namespace belfry::schedule {

class Listing {
 public:
  struct Match {
    std::string_view entry;  // as the pack has it
    std::string_view event;  // its name, if the entry is a calendar
  };

  // Adds a problem for each entry that is wrong.
  Listing(const StageSetup& setup, const char* option);

  // `day` is the day that `moment` counts as.
  std::optional<Match> find(Day day, WallTime moment) const;

 private:
  void add(std::string_view entry, const StageSetup& setup);

  std::vector<std::pair<std::string, DateRange>> ranges_;
  std::vector<std::pair<std::string, Calendar>> calendars_;
};

}  // namespace belfry::schedule
