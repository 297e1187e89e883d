// Asks the real belfry about schedules.
#pragma once

#include <string>
#include <vector>

#include "support/live_site.hpp"

namespace belfry::test {

// A calendar of one VEVENT for each of these lists of properties. The first starts on line 3.
std::string calendar_of(const std::vector<std::string>& events);

// A pack with a rule on `ask` for each schedule, and days.ics beside it.
class ScheduleSite {
 public:
  // A schedule is the inside of its table, as in `days = "mon"`.
  explicit ScheduleSite(const std::vector<std::string>& schedules, const std::string& calendar = "",
                        const std::string& zone = "Europe/Berlin");

  const Folder& folder() const { return folder_; }
  // For each schedule, whether it is met at each of these times, which must rise.
  std::vector<std::vector<bool>> met(const std::vector<std::string>& times) const;
  // Each time has + before it if the first schedule should be met then, and - if not.
  void expect(const std::vector<std::string>& marked_times) const;
  std::string explain(const std::string& time) const;
  // What `belfry check` says, which must fail.
  std::string refusal() const;

 private:
  Folder folder_;
  size_t count_;
};

// A site whose schedule is `only` that calendar.
ScheduleSite keeping_to(const std::string& calendar, const std::string& zone = "Europe/Berlin");

}  // namespace belfry::test
