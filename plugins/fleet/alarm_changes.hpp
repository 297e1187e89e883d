#pragma once

#include <map>
#include <optional>

#include <belfry/host.hpp>
#include <belfry/time.hpp>

namespace belfry::fleet {

// Turns each list of a site's alarms into events for what has changed.
//
// The two hosts of a split take turns on the backbone. Each list is compared with that host's own
// last one, or the alarms that only one has would end and be raised again at every turn.
class AlarmChanges {
 public:
  void take(const Host& host, const std::string& site, const Value& message, Duration now);
  // Ends what only a host that has gone had.
  void tick(const Host& host, const std::string& site, Duration now);

 private:
  using Alarms = std::map<std::pair<bool, std::string>, Value>;  // by drill, then name
  struct List {
    std::string boot;
    Alarms alarms;
  };

  void tell_since(const Alarms& before, const Host& host, const std::string& site) const;
  void forget_other(const Host& host, const std::string& site);

  std::optional<List> latest_;
  List other_;
  Duration other_until_{};
};

}  // namespace belfry::fleet
