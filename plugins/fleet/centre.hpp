#pragma once

#include <map>

#include "alarm_changes.hpp"
#include "backbone.hpp"

namespace belfry::fleet {

// The centre's end of the backbone: it follows every site, and sends commands.
class Centre final : private mqtt::Link::Listener {
 public:
  explicit Centre(const DeviceSetup& setup);
  static void check(const Value& options, const Problems& problems);
  static void check_action(const Value& options, std::string_view operation,
                           const Value& parameters, const Problems& problems);

  void command(const Attempt& attempt);
  void ack(const Attempt& attempt);
  void cancel(uint64_t attempt);

 private:
  struct Site {
    std::optional<bool> online;  // nothing until it is heard on this connection
    Duration silent_at{};        // unless it is heard by then
    std::string boot;
    Duration uptime_ahead{};  // of ours; an underestimate, as its health takes time to come
    AlarmChanges alarms;
  };
  struct Sent {
    uint64_t attempt;
    std::string site;
    Value name;
    bool drill;
    Duration deadline;
  };

  void receive(const mqtt::Message& message, mqtt::Meaning meaning) override;
  void connected() override;
  void disconnected() override;
  void beat() override;

  static std::map<std::string, Site> expected_in(const Value& options);
  void hear_health(const std::string& name, Site& site, const Value& health, bool retained);
  void hear_signal(const std::string& name, const Value& signal);
  void hear_reply(const std::string& name, const Value& reply);
  void set_online(const std::string& name, Site& site, bool online, bool initial);
  void miss(const Sent& sent, const Answer& answer) const;
  void give_up_on(const std::function<bool(const Sent&)>& chosen);
  void send(const Attempt& attempt, const Value& name, const Value& fields);

  const Host host_;
  const Topics topics_;

  std::mutex mutex_;
  std::map<std::string, Site> sites_;
  std::map<std::string, Sent> unanswered_;  // by the command's id
  std::set<std::string> awaited_;           // offline sites for which a command waits
  RecentIds signals_heard_;

  mqtt::Link link_;
};

}  // namespace belfry::fleet
