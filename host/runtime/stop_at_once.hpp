#pragma once

#include <unistd.h>

#include <csignal>

namespace belfry {

// While this lasts, SIGTERM and SIGINT end the process without waiting for the loop. It is for slow
// work before there is anything to store or to make safe.
class StopAtOnce {
 public:
  StopAtOnce() {
    struct sigaction end{};
    end.sa_handler = [](int) { _exit(0); };
    sigaction(SIGTERM, &end, &on_term_);
    sigaction(SIGINT, &end, &on_interrupt_);
  }
  StopAtOnce(const StopAtOnce&) = delete;
  ~StopAtOnce() {
    sigaction(SIGTERM, &on_term_, nullptr);
    sigaction(SIGINT, &on_interrupt_, nullptr);
  }

 private:
  struct sigaction on_term_{};
  struct sigaction on_interrupt_{};
};

}  // namespace belfry
