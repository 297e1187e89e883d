#pragma once

#include <map>
#include <unordered_map>

#include "language/declarations.hpp"
#include "runtime/services.hpp"

namespace belfry {

// One device's queue. Attempts go out by priority and then age, as fast as the device takes them.
class Dispatcher {
 public:
  enum class Gate : uint8_t {
    wait,  // the device is starting or restarting
    open,
    refuse,  // it is offline, so attempts end `retry` at once
    fail,    // it has gone from the pack
  };
  using Send = std::function<void(const Value&)>;

  Dispatcher(Services& services, std::string device, Send send);

  void use(std::shared_ptr<const DeviceKind> kind) { kind_ = std::move(kind); }
  // The running device's own concurrency; 0 for its type's.
  void limit(size_t most) { limit_ = most; }
  void set_gate(Gate gate, std::string reason = {});

  void request(const Request& request);
  void withdraw(AttemptId id);
  // The device's answer to the attempt with that number.
  void answered(uint64_t number, uint32_t outcome, std::string_view reason);
  // The device's process has gone, with whatever it was doing.
  void lost(std::string_view reason);
  // Does what could not be done in the middle of a call from the engine, such as giving it the
  // answers that needed no device. True if the engine was called.
  bool settle();
  // Once a second. True if the device has left a cancelled attempt unanswered for too long.
  bool tick();

  size_t queued() const { return places_.size(); }
  size_t under_way() const { return flights_.size(); }
  const Value& last_outputs() const { return last_outputs_; }
  // An output that a later pack brings back must start from its initial value.
  void forget_outputs_not_in(const Value& options);

 private:
  // The lowest goes first.
  struct Rank {
    int calm;
    Duration began;
    uint64_t action;
    auto operator<=>(const Rank&) const = default;
  };
  struct Attempt {
    AttemptId id;
    Rank rank;
    std::string lane;  // attempts that share one go one at a time; empty for none
    Value operation;
    Value parameters;
    Duration expires_at;
    bool drill;
    bool safe_to_repeat;
    bool interruptible;
  };
  struct Flight {
    Attempt attempt;
    bool sent = false;
    bool interrupted = false;
    bool withdrawn = false;
    int seconds_since_cancel = 0;
  };
  struct Refusal {
    AttemptId id;
    uint32_t outcome;
    std::string reason;
  };
  using Queue = std::map<Rank, Attempt>;

  void enqueue(Attempt attempt);
  Attempt dequeue(const std::string& lane, Rank rank);
  void shed_one();
  void refuse(AttemptId id, uint32_t outcome, std::string reason);
  void pump();
  bool may_start(const Attempt& attempt) const;
  void start(Attempt attempt);
  void send(uint64_t number);
  void cancel(uint64_t number, Flight& flight);

  Services& services_;
  std::string device_;
  Send send_;
  std::shared_ptr<const DeviceKind> kind_;
  size_t limit_ = 0;
  Gate gate_ = Gate::wait;
  std::string gate_reason_;

  std::map<std::string, Queue> lanes_;
  std::unordered_map<AttemptId, std::pair<std::string, Rank>> places_;
  std::map<uint64_t, Flight> flights_;
  std::unordered_map<AttemptId, uint64_t> flight_numbers_;
  std::unordered_map<std::string, uint64_t> busy_lanes_;
  uint64_t next_number_ = 1;
  std::vector<Refusal> refusals_;
  bool lane_freed_ = false;
  std::vector<uint64_t> held_for_commit_;
  LoopTimer commit_patience_;
  Value last_outputs_ = Value::object();
};

}  // namespace belfry
