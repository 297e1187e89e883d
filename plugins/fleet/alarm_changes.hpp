#pragma once

#include <map>
#include <optional>

#include <belfry/host.hpp>

namespace belfry::fleet {

// Turns each list of a site's alarms into events for what has changed.
class AlarmChanges {
 public:
  void take(const Host& host, const std::string& site, const Value& listed);

 private:
  using Alarms = std::map<std::pair<bool, std::string>, Value>;  // by drill, then name

  std::optional<Alarms> known_;
};

}  // namespace belfry::fleet
