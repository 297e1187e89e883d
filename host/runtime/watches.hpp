#pragma once

#include <map>

#include "runtime/reply.hpp"
#include "runtime/services.hpp"

namespace belfry {

// Clients that wait for a change. Nothing tells this of one: it compares counts after each turn of
// the loop, and only while someone waits.
class Watches {
 public:
  using Status = std::function<Value()>;

  explicit Watches(Services& services) : services_(services) {}

  // Throws SyntaxError.
  void add(uint64_t client, const Value& request, Status status, Reply reply);
  void forget(uint64_t client);
  void after_turn() {
    if (waiting_ != 0 && changes() != scheduled_for_) schedule();
  }

 private:
  using Stopwatch = std::chrono::steady_clock;

  struct Changes {
    uint64_t urgent = 0;
    uint64_t all = 0;
    bool operator==(const Changes&) const = default;
  };
  struct Watch {
    Status status;
    Reply reply;  // empty between watches
    Changes seen;
    Stopwatch::time_point answered;
    Stopwatch::time_point earliest;
    Stopwatch::time_point latest;
  };

  Changes changes() const;
  Stopwatch::time_point due(const Watch& watch) const;
  void schedule();
  void answer_those_due();
  void answer(Watch& watch);

  Services& services_;
  std::map<uint64_t, Watch> by_client_;
  size_t waiting_ = 0;
  Changes scheduled_for_;
  LoopTimer timer_{services_.loop, [this] { answer_those_due(); }};
};

}  // namespace belfry
