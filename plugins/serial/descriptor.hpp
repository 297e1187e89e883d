// File descriptors, and waiting on them.
#pragma once

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <system_error>
#include <utility>

namespace belfry {

using Clock = std::chrono::steady_clock;

[[noreturn]] inline void throw_errno(const std::string& doing) {
  throw std::system_error(errno, std::generic_category(), doing);
}

class Descriptor {
 public:
  // Takes the result of a call such as open(), and throws if that failed.
  Descriptor(int result, const char* doing) : number_(result) {
    if (result < 0) throw_errno(doing);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

// A flag that ends another thread's wait.
class Flag {
 public:
  void raise() const { eventfd_write(event_.get(), 1); }
  // Whether it was up.
  bool lower() const {
    eventfd_t count = 0;
    return eventfd_read(event_.get(), &count) == 0;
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
