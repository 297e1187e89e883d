#pragma once

#include <chrono>
#include <string_view>

#include <belfry/descriptor.hpp>

namespace belfry {

// Tells systemd, if it started belfry, how things stand. This is the protocol of sd_notify(3), a
// datagram for each message, as libsystemd would bring six more libraries into every process.
class ServiceManager {
 public:
  // Takes NOTIFY_SOCKET out of the environment, so make it before any thread or child.
  ServiceManager();
  ServiceManager(const ServiceManager&) = delete;
  ~ServiceManager() { hand_over(); }
  // Puts it back, for a belfry that is about to take this process over.
  static void hand_over();

  void ready() const { tell("READY=1"); }
  void stopping() const { tell("STOPPING=1"); }
  // Call it each second, from the loop that must not hang.
  void feed_watchdog();

 private:
  void tell(std::string_view message) const;

  Descriptor socket_;
  std::chrono::microseconds watchdog_{};
  std::chrono::steady_clock::time_point next_feed_;
};

}  // namespace belfry
