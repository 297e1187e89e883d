// Where a device's line is, and how it is driven.
#pragma once

#include <chrono>
#include <string>

#include <belfry/option.hpp>

#include "net/address.hpp"

namespace belfry::modbus {

enum class Transport : uint8_t { tcp, rtu, rtu_over_tcp };

struct Endpoint {
  // Throws std::invalid_argument, which says why, if `url` is not one.
  explicit Endpoint(const Value& options);

  static void check(const Value& options, const Problems& problems);

  // For messages: the path, or the host and port.
  std::string name;
  Transport transport = Transport::tcp;
  net::HostAndPort server;
  int baud;
  char parity;  // N, E or O
  int stop_bits;
  std::chrono::milliseconds timeout;
  std::chrono::microseconds byte_time{};  // on a serial line
  std::chrono::microseconds pause;        // the silence before each request
};

}  // namespace belfry::modbus
