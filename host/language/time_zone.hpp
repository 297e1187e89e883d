#pragma once

#include <memory>
#include <string>

#include <belfry/time.hpp>

namespace belfry {

// A zone from the system's time zone database. Copies share one belfry_zone.
class TimeZone {
 public:
  // The machine's.
  TimeZone();
  // Throws SyntaxError for a name that the database lacks.
  explicit TimeZone(const std::string& name);

  const belfry_zone* to_c() const;
  Zone zone() const { return Zone(to_c()); }
  // `format` is strftime's.
  std::string format(const std::string& format, WallTime time) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace belfry
