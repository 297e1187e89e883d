#pragma once

#include <functional>
#include <thread>

#include <belfry/host.hpp>

namespace belfry::fleet {

// What the centre is told of a site.
struct Summary {
  Value alarms = Value::list();
  Value faults = Value::list();
};

// Follows this site's status, on a thread of its own.
class SiteWatch {
 public:
  // `own_device` is left out of the faults, as they are heard only while it works.
  SiteWatch(Host host, std::string own_device, std::function<void(const Summary&)> take);

 private:
  void follow(const std::stop_token& stop) const;
  Summary summarise(const Value& status) const;

  Host host_;
  std::string own_device_;
  std::function<void(const Summary&)> take_;
  std::jthread thread_;
};

}  // namespace belfry::fleet
