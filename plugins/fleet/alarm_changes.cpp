#include "alarm_changes.hpp"

#include "backbone.hpp"

namespace belfry::fleet {
namespace {

// Several times as long as a host that was thrown off the backbone takes to return.
constexpr Duration longest_turn = 10s;

// One segment that is still easy to read, and that no other name has.
std::string key_of(std::string_view name) {
  std::string key =
      percent_encode(name, [](uint8_t it) { return it == ':' || it == '%' || it < ' '; });
  std::ranges::replace(key, '/', ':');
  return key;
}

}  // namespace

void AlarmChanges::take(const Host& host, const std::string& site, const Value& message,
                        Duration now) {
  const std::string boot(message["boot"].text().substr(0, 100));
  if (!latest_) {
    // What has ended while this belfry was away cannot be named, so the pack is told to doubt all.
    host.event(site + "/roll-call", Value::object());
    latest_ = {boot, {}};
  } else if (boot != latest_->boot) {
    if (boot != other_.boot) {
      forget_other(host, site);
      other_ = {boot, latest_->alarms};
    }
    std::swap(*latest_, other_);
    other_until_ = now + longest_turn;
  }

  const Alarms before = std::exchange(latest_->alarms, {});
  const auto listed = message["alarms"].items();
  for (const Value& alarm : listed.first(std::min(listed.size(), most_alarms))) {
    const Value& name = alarm["name"];
    if (!name.is_text() || name.size() > longest_alarm_name) continue;
    Value fields = Value::object();
    for (const char* key : {"name", "priority", "text", "acknowledged", "acknowledged_by", "quiet"})
      fields.add(key, alarm[key]);
    latest_->alarms[{alarm["mode"] == "drill", name.string()}] = std::move(fields);
  }
  tell_since(before, host, site);
}

void AlarmChanges::tick(const Host& host, const std::string& site, Duration now) {
  if (now >= other_until_) forget_other(host, site);
}

void AlarmChanges::forget_other(const Host& host, const std::string& site) {
  if (other_.boot.empty() && other_.alarms.empty()) return;
  tell_since(std::exchange(other_, {}).alarms, host, site);
}

void AlarmChanges::tell_since(const Alarms& before, const Host& host,
                              const std::string& site) const {
  const auto tell = [&](const Alarms::value_type& alarm, bool active) {
    const auto& [drill, name] = alarm.first;
    Value fields = alarm.second;
    fields.add("active", active);
    host.event(site + "/alarm/" + key_of(name), fields, flags_for(drill));
  };
  for (const auto& old : before) {
    if (!latest_->alarms.contains(old.first) && !other_.alarms.contains(old.first))
      tell(old, false);
  }
  for (const auto& alarm : latest_->alarms) {
    const auto found = before.find(alarm.first);
    if (found == before.end() || found->second != alarm.second) tell(alarm, true);
  }
}

}  // namespace belfry::fleet
