// A claimed input line, and the point that follows it.
#pragma once

#include <belfry/host.hpp>

#include "debouncer.hpp"
#include "wiring.hpp"

namespace belfry::gpio {

class Input {
 public:
  // Makes the initial report.
  Input(Host host, InputWiring wiring, std::unique_ptr<Line> line);

  int descriptor() const { return line_->descriptor(); }
  Clock::time_point due() const { return debouncer_.due(); }

  // Reports what has changed. Call it when the descriptor is readable, and when it is due.
  void read();

 private:
  bool has_edges() const;
  bool first_level() const;
  void report(std::optional<bool> level, bool initial = false) const;

  Host host_;
  InputWiring wiring_;
  std::unique_ptr<Line> line_;
  Debouncer debouncer_;
};

}  // namespace belfry::gpio
