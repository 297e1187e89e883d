// A serial port, or a TCP connection that stands for one.
#pragma once

#include <termios.h>

#include <string>

#include <belfry/option.hpp>

#include "net/address.hpp"
#include "serial/waiting.hpp"

namespace belfry {

class Port {
 public:
  // `options[key]` is a path, serial://PATH or tcp://HOST:PORT. `baud` and `framing` go with it.
  Port(const Value& options, const char* key);
  static void check(const Value& options, const char* key, const Problems& problems);

  // The descriptor does not block. Throws why it cannot be had.
  Descriptor open(const Flag& abort) const;
  bool is_socket() const { return address_.path.empty(); }
  bool is_seven_bit() const { return (framing_ & CSIZE) == CS7; }

 private:
  struct Address {
    std::string path;  // or else
    net::HostAndPort server;
  };

  static Address parse_address(const Value& written);
  Descriptor open_serial() const;
  Descriptor open_socket(const Flag& abort) const;

  Address address_;
  speed_t speed_;
  tcflag_t framing_;
};

}  // namespace belfry
