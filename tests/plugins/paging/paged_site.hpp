#pragma once

#include <fmt/format.h>

#include "plugins/audio/ear.hpp"
#include "plugins/audio/hearing.hpp"
#include "support/live_site.hpp"

namespace belfry::test {

// A rule that answers the signal `id` with one action of the device `pa`.
inline std::string rule(const std::string& id, const std::string& parameters,
                        const std::string& priority = "normal",
                        const std::string& operation = "page") {
  return fmt::format(R"(
[[rule]]
id = "{0}"
on = "{0}"
priority = "{2}"
do = [{{ action = "pa.{3}", {1} }}, {{ action = "log", text = "{0}" }}]
)",
                     id, parameters, priority, operation);
}

// A site with the zones `hall` and `yard`, and an ear in each.
class Paging : public testing::Test {
 protected:
  void start(const std::string& rules, const std::string& options = "",
             const std::string& hall_options = "") {
    site.emplace(fmt::format(R"(
[device.pa]
type = "paging"
zones = {{ hall = {{ address = "{}", {} }}, yard = {{ address = "{}" }} }}
{}
{})",
                             hall.address(), hall_options, yard.address(), options, rules));
  }

  // Waits until this many rules have ended.
  bool ended(size_t count) {
    return eventually([&] { return site->logged().size() >= count; });
  }

  // The parameter that plays a sine wave.
  std::string sine(int hertz, double seconds) const {
    const std::string path = files.path(std::to_string(hertz) + ".wav");
    return fmt::format("play = '{}'", sine_file(path, hertz, seconds));
  }

  static std::vector<Note> heard(const Ear& ear) { return notes(decode(ear.payload())); }

  Folder files;
  Ear hall;
  Ear yard;
  std::optional<LiveSite> site;
};

}  // namespace belfry::test
