#include "site_watch.hpp"

#include "backbone.hpp"
#include "control/client.hpp"

namespace belfry::fleet {
namespace {

constexpr size_t longest_text = 500;
constexpr size_t most_alarm_bytes = 1'000'000;

Value as_told(const Value& alarm) {
  const bool quiet =
      alarm["shelved"].boolean() || alarm["inhibited"].boolean() || alarm["out_of_hours"].boolean();
  return Value::object({{"name", alarm["name"]},
                        {"mode", alarm["mode"]},
                        {"priority", alarm["priority"]},
                        {"text", alarm["text"].text().substr(0, longest_text)},
                        {"acknowledged", alarm["acknowledged"]},
                        {"acknowledged_by", alarm["by"]},
                        {"quiet", quiet}});
}

}  // namespace

SiteWatch::SiteWatch(Host host, std::string own_device, std::function<void(const Summary&)> take)
    : host_(host),
      own_device_(std::move(own_device)),
      take_(std::move(take)),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

void SiteWatch::follow(const std::stop_token& stop) const {
  Backoff backoff(20ms, 2s);
  std::mutex unshared;
  for (std::unique_lock lock(unshared); !stop.stop_requested();) {
    try {
      control::Client client(host_);
      const std::stop_callback on_stop(stop, [&] { client.stop(); });
      for (Value seen;;) {
        const Value status =
            client.value_of(Value::object({{"say", "watch"},
                                           {"seen", seen},
                                           {"parts", Value::list({"alarms", "devices"})},
                                           {"most", most_alarms}}),
                            control_patience);
        if (seen.is_null()) host_.recovered("alarms");
        seen = status["seen"];
        take_(summarise(status));
      }
    } catch (const std::runtime_error& error) {
      // The socket opens just after the devices have started.
      const auto pause = backoff.next();
      if (pause > 1s && !stop.stop_requested()) host_.trouble("alarms", error.what());
      std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
    }
  }
}

Summary SiteWatch::summarise(const Value& status) const {
  Summary summary;
  size_t bytes = 0;
  bool all_told = status["alarms"].size() < most_alarms;
  for (const Value& alarm : status["alarms"].items()) {
    if (!alarm["active"].boolean()) continue;
    Value told = as_told(alarm);
    const size_t size = to_json(told).size() + 1;
    if (alarm["name"].size() > longest_alarm_name || bytes + size > most_alarm_bytes) {
      all_told = false;
      continue;
    }
    bytes += size;
    summary.alarms.push(std::move(told));
  }
  if (!all_told) summary.faults.push("it has more alarms than it can send");
  if (status["pack_error"].is_text()) summary.faults.push("its pack has errors");
  if (status["store_error"].is_text()) summary.faults.push("its disk cannot be written");
  for (const auto& [name, device] : status["devices"].members()) {
    if (device["online"] == false && name != own_device_)
      summary.faults.push(name.string() + " is offline");
  }
  return summary;
}

}  // namespace belfry::fleet
