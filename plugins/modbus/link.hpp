// One connection or serial line, on which every answer belongs to the request before it.
#pragma once

#include <modbus.h>

#include <bitset>
#include <functional>
#include <memory>
#include <stop_token>

#include <belfry/descriptor.hpp>

#include "codec.hpp"
#include "endpoint.hpp"
#include "fault.hpp"

namespace belfry::modbus {

using Clock = std::chrono::steady_clock;

// The line cannot be opened, so the request was not sent.
struct LinkDown : std::runtime_error {
  using runtime_error::runtime_error;
};

// Each call blocks, opens the line if need be, and may throw LinkDown. libmodbus's own error
// recovery stays off, as it sleeps and loops without end.
class Link {
 public:
  Link(Endpoint endpoint, std::stop_token stop);
  Link(const Link&) = delete;
  ~Link() { close(); }

  // Returns once the line is open and quiet.
  void prepare();
  Fault read(int unit, const Span& span, Words& words);
  Fault write(int unit, const Span& span, const Words& words);

 private:
  using Context = std::shared_ptr<modbus_t>;

  void open();
  bool lock_serial_port();
  void close();
  bool is_open() const { return modbus_get_socket(port_.get()) >= 0; }
  void discard_input(Clock::time_point until);
  Fault exchange(int unit, const Span& span, const std::function<int(modbus_t*)>& request);

  Endpoint endpoint_;
  std::stop_token stop_;
  Context port_;    // opens and closes the line
  Context framer_;  // talks on it: the same one, except for RTU over TCP
  Descriptor lock_;
  Clock::time_point quiet_at_;
  std::bitset<256> owes_answer_;  // by unit
};

}  // namespace belfry::modbus
