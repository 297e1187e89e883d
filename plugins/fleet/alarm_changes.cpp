#include "alarm_changes.hpp"

#include "backbone.hpp"

namespace belfry::fleet {
namespace {

// One segment that is still easy to read, and that no other name has.
std::string key_of(std::string_view name) {
  std::string key =
      percent_encode(name, [](uint8_t it) { return it == ':' || it == '%' || it < ' '; });
  std::ranges::replace(key, '/', ':');
  return key;
}

}  // namespace

void AlarmChanges::take(const Host& host, const std::string& site, const Value& listed) {
  Alarms now;
  for (const Value& alarm : listed.items().first(std::min(listed.items().size(), most_alarms))) {
    const Value& name = alarm["name"];
    if (!name.is_text() || name.size() > longest_alarm_name) continue;
    Value fields = Value::object();
    for (const char* key : {"name", "priority", "text", "acknowledged", "acknowledged_by", "quiet"})
      fields.add(key, alarm[key]);
    now[{alarm["mode"] == "drill", name.string()}] = std::move(fields);
  }
  const auto tell = [&](const Alarms::value_type& alarm, bool active) {
    const auto& [drill, name] = alarm.first;
    Value fields = alarm.second;
    fields.add("active", active);
    host.event(site + "/alarm/" + key_of(name), fields, flags_for(drill));
  };

  // What has ended while this belfry was away cannot be named, so the pack is told to doubt all.
  if (!known_) host.event(site + "/roll-call", Value::object());
  const Alarms before = std::exchange(known_, now).value_or(Alarms());
  for (const auto& old : before) {
    const auto found = now.find(old.first);
    // One whose acknowledgement has lapsed wants attention anew.
    if (found == now.end() ||
        (old.second["acknowledged"] == true && found->second["acknowledged"] != true))
      tell(old, false);
  }
  for (const auto& alarm : now) {
    const auto found = before.find(alarm.first);
    if (found == before.end() || found->second != alarm.second) tell(alarm, true);
  }
}

}  // namespace belfry::fleet
