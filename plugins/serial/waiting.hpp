// Waiting on file descriptors.
#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include <belfry/descriptor.hpp>

namespace belfry {

using Clock = std::chrono::steady_clock;

// A flag that ends another thread's wait.
class Flag {
 public:
  void raise() const { eventfd_write(event_.get(), 1); }
  // Whether it was up.
  bool lower() const {
    eventfd_t count = 0;
    return eventfd_read(event_.get(), &count) == 0;
  }
  bool is_up() const {
    pollfd event{event_.get(), POLLIN, 0};
    return poll(&event, 1, 0) > 0;
  }
  int get() const { return event_.get(); }

 private:
  Descriptor event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event"};
};

// Whether `wanted` was ready by the deadline. Throws once `abort` is up; `wake` ends it early.
inline bool wait_for(pollfd wanted, Clock::time_point deadline, const Flag& abort,
                     const Flag* wake = nullptr) {
  std::array<pollfd, 3> all{
      {wanted, {abort.get(), POLLIN, 0}, {wake != nullptr ? wake->get() : -1, POLLIN, 0}}};
  const auto left = [&] {
    const auto time = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::max<int64_t>(time.count(), 0));
  };
  while (poll(all.data(), all.size(), left()) < 0) {
    if (errno != EINTR) throw_errno("cannot wait");
  }
  if (all[1].revents != 0) throw std::runtime_error("interrupted");
  return all[0].revents != 0;
}

}  // namespace belfry
