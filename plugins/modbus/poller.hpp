// Shares one line among its units' polls and the writes, which go first.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>

#include <belfry/worker.hpp>

#include "unit.hpp"

namespace belfry::modbus {

struct Write {
  uint64_t attempt = 0;
  Point point;
  Value value;
};

// One thread calls `run`, and any other the rest.
class Poller {
 public:
  Poller(const Value& options, Host host);

  void run();
  void write(Write write);
  void cancel(uint64_t attempt);
  // The host hears nothing more, and `run` returns after the request under way.
  void stop();

 private:
  Clock::time_point poll_round(Clock::time_point due);
  void poll_units();
  bool all_units(bool (Unit::*is)() const) const;
  void write_until(Clock::time_point deadline);
  Answer perform(const Write& write);

  std::stop_source stop_;
  Reporter reporter_;
  Link link_;
  std::map<int, Unit> units_;
  std::chrono::milliseconds period_;
  Backoff reconnect_{std::chrono::milliseconds(100), std::chrono::seconds(5)};
  bool link_failed_ = false;  // since the last whole round

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Write> writes_;  // the host sends one at a time, but a cancelled one frees its turn
  std::optional<uint64_t> under_way_;
};

}  // namespace belfry::modbus
