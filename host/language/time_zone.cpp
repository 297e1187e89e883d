#include "language/time_zone.hpp"

#include <cctz/time_zone.h>

#include <filesystem>
#include <vector>

#include "language/suggest.hpp"
#include "language/syntax_error.hpp"

namespace belfry {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

int64_t to_local(const void* zone, int64_t wall) {
  const auto time = floor<seconds>(WallTime(Duration(wall)));
  return wall + (int64_t{static_cast<const cctz::time_zone*>(zone)->lookup(time).offset} * 1000);
}

int64_t to_wall(const void* zone, int64_t local) {
  const auto whole = floor<seconds>(Duration(local));
  const auto found =
      static_cast<const cctz::time_zone*>(zone)->lookup(cctz::civil_second() + whole.count());
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return Duration(found.trans.time_since_epoch()).count();
  }
  return (found.pre.time_since_epoch() + (Duration(local) - whole)).count();
}

std::vector<std::string> zone_names() {
  const std::filesystem::path database = "/usr/share/zoneinfo";
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& file : std::filesystem::recursive_directory_iterator(database, ignored)) {
    if (file.is_regular_file()) names.push_back(file.path().lexically_relative(database));
  }
  return names;
}

cctz::time_zone load(const std::string& name) {
  cctz::time_zone zone;
  if (cctz::load_time_zone(name, &zone)) return zone;
  const auto names = zone_names();
  for (const std::string& known : names) {
    if (ascii_lower(known) == ascii_lower(name) && cctz::load_time_zone(known, &zone)) return zone;
  }
  const std::string hint = suggest(name, names);
  throw SyntaxError("unknown time zone `" + name + "`" +
                    (hint.empty() ? "; use a name such as Europe/Berlin" : hint));
}

}  // namespace

struct TimeZone::Rules {
  explicit Rules(const cctz::time_zone& loaded) : zone(loaded), name(loaded.name()) {}

  cctz::time_zone zone;
  std::string name;
  belfry_zone raw{sizeof raw, &zone, name.c_str(), to_local, to_wall};
};

TimeZone::TimeZone() : rules_(std::make_shared<Rules>(cctz::local_time_zone())) {}

TimeZone::TimeZone(const std::string& name)
    : rules_(std::make_shared<Rules>(load(std::string(trim(name))))) {}

const belfry_zone* TimeZone::to_c() const { return &rules_->raw; }

std::string TimeZone::format(const std::string& format, WallTime time) const {
  return cctz::format(format, time, rules_->zone);
}

}  // namespace belfry
