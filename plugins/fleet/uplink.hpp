#pragma once

#include <map>

#include "backbone.hpp"
#include "site_watch.hpp"

namespace belfry::fleet {

// A site's end of the backbone: it tells of the site, and takes the commands that the pack accepts.
class Uplink final : private mqtt::Link::Listener {
 public:
  explicit Uplink(const DeviceSetup& setup);
  static void check(const Value& options, const Problems& problems);

  void send(const Attempt& attempt);
  void cancel(uint64_t attempt) { link_.cancel(attempt); }
  void stored(uint64_t receipt);

 private:
  void receive(const mqtt::Message& message, mqtt::Meaning meaning) override;
  void connected() override;
  void beat() override;

  mqtt::Broker broker_in(const DeviceSetup& setup) const;
  void take(const Summary& summary);
  void tell_health();
  void tell_alarms();
  void obey(const std::string& id, const Value& command);
  void acknowledge(const std::string& id, const Value& command);
  void succeed(const std::string& id);
  void reply(const std::string& id, const char* outcome, const std::string& reason = "");

  const Host host_;
  const Topics topics_;
  const std::string site_;
  const Value accepted_;
  const Duration every_;

  std::mutex mutex_;
  std::optional<Summary> summary_;
  Duration told_at_{};
  RecentIds obeyed_;
  std::map<uint64_t, std::string> being_stored_;  // commands' ids, by receipt
  uint64_t last_receipt_ = 0;

  mqtt::Link link_;
  SiteWatch watch_;
};

}  // namespace belfry::fleet
