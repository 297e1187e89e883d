// A random pack, as data that the checks can read without asking the engine what it means.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <belfry/time.hpp>

#include "support/dice.hpp"

namespace belfry::test {

using namespace std::chrono_literals;

struct Deed {
  enum class Kind : uint8_t { send, fire, pulse, wait };  // only `send` is safe to repeat

  Kind kind = Kind::send;
  std::string device;
  std::vector<std::string> to;
  Duration length{};  // of a pulse or a wait
  Duration expires = 24h;
  std::vector<Duration> retry;
  std::string fallback;  // the device that is sent to instead, if any
  bool background = false;

  std::string action() const { return device + (kind == Kind::send ? ".send" : ".fire"); }
};

// It first logs "NAME N", where N numbers the event. Its deeds send "NAME N INDEX".
struct Response {
  std::string owner;  // the id of the rule, alarm or situation
  std::string name;
  std::vector<Deed> deeds;
};

// On SIGNAL/{k}.
struct RulePlan {
  std::string signal;
  std::string recency;  // its type
  Duration period{};
  bool enabled = true;
  Response response;
};

// Raised by ID/{k} with a true `value`, and cleared by a false one.
struct AlarmPlan {
  std::string id;
  std::string holds;  // ends with {k} if each instance has its own output
  bool holds_until_ack = false;
  Duration escalates_after{};
  Response step;
  Response on_clear;
};

// Besides these, `stop` cancels the rule r0, and `count` adds one to a point and logs it.
struct Plan {
  std::vector<RulePlan> rules;
  std::vector<AlarmPlan> alarms;
  Response situation;  // first/{k}, then second/{k}

  explicit Plan(Dice& dice);
  // As an installer might between two reloads.
  void edit(Dice& dice);
  std::string toml() const;
};

Duration one_of(Dice& dice, std::initializer_list<Duration> choices);

}  // namespace belfry::test
