#pragma once

#include <functional>
#include <thread>

namespace belfry::mqtt {

// Paho's send thread can miss its wake-up and sleep on a request for a second. Any later request
// wakes it. This calls `nudge` to make one, 2 ms after the last `arm`, unless disarmed by then.
//
// It is a kernel timer, so that a request that is answered in time wakes no thread.
class Nudger {
 public:
  explicit Nudger(std::function<void()> nudge);
  Nudger(const Nudger&) = delete;
  ~Nudger();

  void arm() const { set(2'000'000); }
  void disarm() const { set(0); }
  // There are no nudges once this returns, but arming stays harmless.
  void stop();

 private:
  void set(long nanoseconds) const;

  int timer_;
  int stop_;
  std::thread thread_;
};

}  // namespace belfry::mqtt
