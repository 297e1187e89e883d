// What the manual says must happen, worked out from the plan and from what went in and came out. It
// shares no code with the engine.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "plan.hpp"

namespace belfry::test {

enum class Outcome : uint8_t { done, retry, failed, unknown };

struct Event {
  std::string signal;
  std::string key;
  int n = 0;
  bool value = false;
  bool drill = false;
};

// A crash takes belfry back to a commit, and the checks to the copy of this that was made then.
class Oracle {
 public:
  // The time as far as belfry can know it, and whether its clock is yet to be set.
  Duration now{};
  bool stale = false;
  // The first broken promise.
  std::string broken;

  void load(const Plan& plan);
  void restarted(bool rebooted);
  void expect(const Event& event, const Plan& plan);
  void acknowledged(const std::string& instance);

  void logged(const std::string& text);
  void reported(std::string_view owner, std::string_view error);
  // A message is "WHAT TO".
  void requested(const std::string& message, const std::string& action_id);
  void started(const std::string& message);
  void ended(const std::string& message, Outcome outcome);

  // Whenever the engine is at rest.
  void check();
  // A message that belfry still owes, if there is one.
  std::string owed() const;
  std::set<std::string> held_outputs(const Plan& plan) const;
  void fail(const std::string& promise);

 private:
  // A response that may run now, and must unless a mark might or might not stop it.
  struct Call {
    Response response;
    bool certain = true;
    bool drill = false;
    std::string slot{};
    Duration period{};
    std::string instance{};
  };

  struct Duty {
    enum class Standing : uint8_t { owed, excused, in_reserve };

    Deed deed;
    Call call;
    std::string run;  // "NAME N"
    int order = 0;
    Duration not_before{};
    Standing standing = Standing::owed;
    std::string fallback{};
    std::string action_id{};
    std::optional<Duration> requested{};
    Duration first_attempt{};
    size_t attempts = 0;
    bool under_way = false;
    bool restarted = false;
    bool rebooted = false;
  };

  struct Mark {
    std::string rule;
    std::string run;
    Duration written{};
    Duration ends{};
    bool firm = false;      // its run used no device, or may have reached someone
    bool doubtful = false;  // its run has parts that are not followed here
  };

  struct Alarm {
    std::string id;
    std::string key;
    Duration escalates{};
    bool escalated = false;
    bool acknowledged = false;
  };

  void expect_rule(const RulePlan& rule, const Event& event);
  void expect_alarm(const AlarmPlan& alarm, const Event& event);
  void cancel(const std::string& rule, bool drill);
  void begin(const std::string& run, const Call& call);
  void escalated(const std::string& instance);
  void call_on_fallback(const Duty& duty);

  std::map<std::string, Call> calls_;   // by the text that each logs
  std::map<std::string, Duty> duties_;  // by message
  std::map<std::string, Mark> marks_;
  std::map<std::string, Alarm> alarms_;
  std::map<std::string, int> half_seen_;  // the first event of each key's pair
  int total_ = 0;
  int runs_ = 0;
};

}  // namespace belfry::test
