#include "nudger.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace belfry::mqtt {

Nudger::Nudger(std::function<void()> nudge)
    : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (timer_ < 0 || stop_ < 0) throw std::system_error(errno, std::generic_category(), "a timer");
  thread_ = std::thread([this, nudge = std::move(nudge)] {
    std::array<pollfd, 2> watched{{{timer_, POLLIN, 0}, {stop_, POLLIN, 0}}};
    while (watched[1].revents == 0) {
      poll(watched.data(), watched.size(), -1);
      if (uint64_t expiries = 0; read(timer_, &expiries, sizeof expiries) > 0) nudge();
    }
  });
}

Nudger::~Nudger() {
  stop();
  close(timer_);
  close(stop_);
}

void Nudger::stop() {
  eventfd_write(stop_, 1);
  if (thread_.joinable()) thread_.join();
}

void Nudger::set(long nanoseconds) const {
  const itimerspec once{{0, 0}, {0, nanoseconds}};
  timerfd_settime(timer_, 0, &once, nullptr);
}

}  // namespace belfry::mqtt
