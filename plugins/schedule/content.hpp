// The outline of an iCalendar file. libical's own reader keeps no line numbers and passes over a
// missing END, so it is given one property at a time (values.hpp).
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace belfry::schedule {

struct CalendarError : std::runtime_error {
  CalendarError(size_t where, const std::string& why) : std::runtime_error(why), line(where) {}

  size_t line;
};

struct Property {
  size_t line = 0;
  std::string name;  // in capitals
  std::string text;  // the whole line, unfolded
};

struct Component {
  // Null if there is none. Two that differ are an error.
  const Property* find(std::string_view property) const;
  const Property& require(std::string_view property) const;
  std::vector<const Property*> all(std::string_view property) const;

  size_t line = 0;
  std::string name;
  std::vector<Property> properties{};
  std::vector<Component> children{};
};

// The file's VCALENDARs, of which there is at least one. Throws CalendarError.
std::vector<Component> read_outline(std::string_view text);

std::string ascii_upper(std::string_view text);

}  // namespace belfry::schedule
