// One session with a paging terminal. Each call throws if the terminal is lost.
#pragma once

#include <string>

#include <belfry/host.hpp>

#include "serial/line.hpp"

namespace belfry::tap {

class Terminal {
 public:
  explicit Terminal(Line& line) : line_(&line) {}

  void log_on(const std::string& password);
  Answer send(const std::string& block);
  void log_off();

 private:
  enum class Signal : uint8_t { accepted, again, rejected, go_ahead, goodbye };

  bool gets_prompt();
  std::optional<Signal> next_signal(Clock::time_point deadline);
  Signal expect_signal();
  std::string with_remark(const std::string& what) const;

  Line* line_;
  std::string remark_;  // the terminal's last words before a signal, such as "511 Invalid pager"
};

}  // namespace belfry::tap
