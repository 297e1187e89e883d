// One chip's lines: keeps what is claimed in step with the wiring, whatever comes and goes.
#pragma once

#include <poll.h>

#include <functional>

#include "input.hpp"

namespace belfry::gpio {

// Only one thread may use it at a time.
class Bank {
 public:
  // `values` are those last set, by output.
  Bank(Host host, Wiring wiring, const Value& values);
  Bank(const Bank&) = delete;
  // Leaves the outputs at their initial values.
  ~Bank();

  // Touches only the lines that differ.
  void rewire(Wiring wiring);
  Answer set(const std::string& output, bool value);

  // Call `serve` when one of these is readable, and at `due`.
  std::vector<pollfd> descriptors() const;
  Clock::time_point due() const;
  void serve();

 private:
  struct Output {
    std::unique_ptr<Line> line;
    bool level;
  };

  void patrol();
  std::string reach_chip();
  void claim_inputs();
  bool drive(unsigned line, bool value);
  bool value_of(const OutputWiring& output) const;
  void release_all_but(const Wiring& kept);
  void lose_input(unsigned line);

  bool try_on(unsigned line, const std::string& name, const std::function<void()>& call);
  void set_trouble(unsigned line, const std::string& text);

  Host host_;
  Wiring wiring_;
  std::map<std::string, bool> values_;
  Clock::time_point next_patrol_;
  std::optional<std::string> chip_fault_;  // as last told to the host; empty when online
  std::unique_ptr<Chip> chip_;
  // All by line. A line that could not be claimed has a trouble instead.
  std::map<unsigned, Input> inputs_;
  std::map<unsigned, Output> outputs_;
  std::map<unsigned, std::string> troubles_;
};

}  // namespace belfry::gpio
