// The polling thread's way to the host. It can be cut, as that thread may outlive the device.
#pragma once

#include <mutex>
#include <optional>

#include <belfry/host.hpp>

namespace belfry::modbus {

class Reporter {
 public:
  explicit Reporter(Host host) : host_(host) {}

  // tell(&Host::note, "text")
  void tell(auto method, const auto&... arguments) {
    const std::scoped_lock lock(mutex_);
    if (host_) ((*host_).*method)(arguments...);
  }

  void cut() {
    const std::scoped_lock lock(mutex_);
    host_.reset();
  }

  // These two are for the polling thread, and pass on only what is new.
  void online() {
    if (outage_ != "") tell(&Host::online);
    outage_ = "";
  }
  void offline(const std::string& why) {
    if (outage_ != why) tell(&Host::offline, why);
    outage_ = why;
  }

 private:
  std::mutex mutex_;
  std::optional<Host> host_;
  std::optional<std::string> outage_;  // empty while online
};

}  // namespace belfry::modbus
