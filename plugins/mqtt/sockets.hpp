// Paho hides its socket, so these find it among the process's by the broker's port. Another
// device's socket may be found too, and comes to no harm.
#pragma once

#include <chrono>
#include <vector>

namespace belfry::mqtt {

// With Nagle's algorithm, a publish that follows an acknowledgement waits up to 44 ms.
void send_without_delay(int port);

// Keeps a socket that paho closes meanwhile open, until the broker has closed its end. Otherwise
// the kernel resets it, the broker misses our last acknowledgements, and sends those events again.
class Linger {
 public:
  Linger(int port, std::chrono::milliseconds at_most);
  Linger(const Linger&) = delete;
  ~Linger();

 private:
  std::vector<int> copies_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace belfry::mqtt
