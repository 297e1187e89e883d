// What can come of a request, and how to say it to an installer.
#pragma once

#include <string>

#include "point.hpp"

namespace belfry::modbus {

class Fault {
 public:
  enum class Kind : uint8_t {
    none,
    refused,  // the unit will not do this
    broken,   // the unit could not do this
    busy,
    silent,
    garbled,
    dropped,  // the connection ended
  };

  Fault() = default;
  // From libmodbus's errno.
  explicit Fault(int error) : error_(error) {}

  explicit operator bool() const { return error_ != 0; }
  int error() const { return error_; }
  Kind kind() const;
  // Whether the unit made itself understood, if only to say no.
  bool answered() const { return kind() <= Kind::busy; }

  std::string words() const;
  // The same, of a request that began with this point.
  std::string words(const Point& point) const;

 private:
  int error_ = 0;
};

}  // namespace belfry::modbus
