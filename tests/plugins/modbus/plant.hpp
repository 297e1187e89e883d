// pymodbus units at the far end of a line, and the fixture that runs belfry against them.
#pragma once

#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace belfry::test {

class Plant {
 public:
  // `scheme` is tcp, rtu+tcp, or rtu for a serial line made by socat.
  explicit Plant(std::string scheme);

  // The server listens here, and belfry there, with a socat between them that is the cable.
  std::string server_place() const;
  std::string client_place() const;
  std::string url() const;
  void cut_cable();
  void mend_cable();

  // units.py lists the orders, and what is printed.
  Value order(const std::string& line) const;
  std::vector<std::string> printed(const std::string& prefix = "") const;

 private:
  std::string scheme_;
  Folder folder_;
  int server_port_;
  int client_port_;
  std::optional<Process> serial_line_;
  std::optional<Process> server_;
  std::optional<Process> cable_;
};

// Options for the device. A loaded machine brings no timeout about with the first two, and with
// the third only delays what a test waits for. After `patient`'s one poll, only writes are sent.
constexpr const char* steady = "poll = '20ms'\ntimeout = '20s'";
constexpr const char* patient = "poll = '1h'\ntimeout = '1m'";
constexpr const char* hasty = "poll = '10ms'\ntimeout = '200ms'";

// The device is `plant`. The events `set` and `pulse` pass their fields to those operations.
class Modbus : public testing::Test {
 protected:
  explicit Modbus(const std::string& scheme = "tcp") : plant(scheme) {}

  std::string pack(const std::string& points, const std::string& options) const;
  void start(const std::string& points, const std::string& options = steady);

  testing::AssertionResult becomes(const std::string& point, const Value& wanted) const;
  testing::AssertionResult trouble_becomes(int unit, const std::string& wanted) const;
  testing::AssertionResult is_printed(const std::string& prefix, size_t times = 1) const;
  // Waits for so many more requests that start so.
  testing::AssertionResult is_asked_again(const std::string& prefix, size_t times) const;
  // Sets an output, once and with no retries. Gives the error, or "done".
  std::string set(const std::string& output, const std::string& value) const;
  // The values of the events that a point's reports have raised.
  std::vector<Value> changes(const std::string& point) const;

  Plant plant;
  std::optional<LiveSite> site;
};

class OnEveryLine : public Modbus, public testing::WithParamInterface<const char*> {
 protected:
  OnEveryLine() : Modbus(GetParam()) {}
};

}  // namespace belfry::test
