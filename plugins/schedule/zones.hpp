// Finds the zones that a calendar's times name.
#pragma once

#include <map>
#include <string>

#include "repeats.hpp"

namespace belfry::schedule {

class Zones {
 public:
  explicit Zones(Repeats& repeats) : repeats_(repeats) {}

  // From now on, names mean the VTIMEZONEs of this VCALENDAR, which must outlast that use.
  void enter(const Component& calendar);
  // `floating` is for a time that names no zone. Throws CalendarError for an unknown one.
  Clock clock_of(const Stamp& stamp, const Clock& floating);

 private:
  Clock find(const Stamp& stamp);
  Clock defined_by(const Component& zone);

  Repeats& repeats_;
  std::map<std::string, const Component*> definitions_;
  std::map<std::string, Clock> by_name_;
  std::map<std::string, Clock> by_definition_;  // joined files say the same again and again
};

}  // namespace belfry::schedule
