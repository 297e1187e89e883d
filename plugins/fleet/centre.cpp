#include "centre.hpp"

#include "payload.hpp"

namespace belfry::fleet {
namespace {

constexpr size_t most_sites = 10'000;
constexpr Duration first_silence = 90s;
constexpr int beats_to_silence = 3;
constexpr Duration time_to_reply = 10s;

Duration now() { return mqtt::Moment::now().uptime; }

// Only signals are queued by the broker. The rest is retained, or else sent again.
mqtt::Interests interests_in(const Value& options) {
  const Topics topics(options);
  return {{{topics.of("+", "signal")},
           {topics.of("+", "health"), topics.of("+", "alarms"), topics.of("+", "reply")}},
          Duration(options["catch_up"].integer())};
}

}  // namespace

Centre::Centre(const DeviceSetup& setup)
    : host_(setup.host),
      topics_(setup.options),
      sites_(expected_in(setup.options)),
      link_(host_, {setup.options, "belfry-" + setup.name + "-" + setup.installation},
            interests_in(setup.options), setup.memory, *this) {}

std::map<std::string, Centre::Site> Centre::expected_in(const Value& options) {
  std::map<std::string, Site> sites;
  for (const Value& name : options["sites"].items()) sites[name.string()];
  return sites;
}

void Centre::check(const Value& options, const Problems& problems) {
  check_backbone(options, problems);
  for (size_t i = 0; i < options["sites"].size(); ++i) {
    if (const auto fault = site_fault(options["sites"].items()[i].text()); !fault.empty())
      problems.add({"sites", i}, fault);
  }
}

void Centre::check_action(const Value& options, std::string_view /*operation*/,
                          const Value& parameters, const Problems& problems) {
  const Value& to = parameters["to"];
  if (to.is_text() && options["sites"].size() != 0 &&
      std::ranges::count(options["sites"].items(), to) == 0) {
    problems.add({"to"}, to_json(to) + " is not in the device's `sites`");
  }
}

// While the backbone was away nobody could be heard, so each site's time starts again.
void Centre::connected() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, site] : sites_) {
    if (!site.online) site.silent_at = now() + first_silence;
  }
}

void Centre::disconnected() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, site] : sites_) site.online.reset();
  give_up_on([](const Sent&) { return true; });
}

void Centre::beat() {
  const std::scoped_lock lock(mutex_);
  const Duration time = now();
  for (auto& [name, site] : sites_) {
    if (site.online != false && time >= site.silent_at) set_online(name, site, false, false);
    site.alarms.tick(host_, name, time);
  }
  give_up_on([&](const Sent& it) { return time >= it.deadline; });
}

void Centre::miss(const Sent& sent, const Answer& answer) const {
  host_.answer(sent.attempt, answer);
  host_.event(sent.site + "/unreached",
              Value::object({{"command", sent.name}, {"reason", answer.reason}}),
              flags_for(sent.drill));
}

void Centre::give_up_on(const std::function<bool(const Sent&)>& chosen) {
  erase_if(unanswered_, [&](const auto& entry) {
    const Sent& sent = entry.second;
    if (!chosen(sent)) return false;
    miss(sent, Answer::unknown(sent.site + " has not confirmed it"));
    return true;
  });
}

void Centre::receive(const mqtt::Message& message, mqtt::Meaning /*meaning*/) {
  const auto [name, kind] = topics_.parts_of(message.topic);
  const auto ignore = [&](const std::string& why) {
    host_.error("a message on " + message.topic.substr(0, 300) + " is ignored: " + why);
  };
  const std::scoped_lock lock(mutex_);
  if (const auto fault = site_fault(name); !fault.empty()) return ignore(fault);
  if (message.payload.empty()) {
    if (kind == "health" && sites_.erase(name) != 0)
      host_.event(name + "/retired", Value::object());
    return;
  }
  const ParsedJson read = mqtt::read_payload(host_, message.payload);
  if (read.error != nullptr) return ignore(read.error);
  if (!read.value.is_object() || (kind == "alarms" && !read.value["alarms"].is_list()))
    return ignore("it is not of the fleet's form");
  if (kind == "signal") return hear_signal(name, read.value);
  if (kind == "reply") return hear_reply(name, read.value);

  if (sites_.size() >= most_sites && !sites_.contains(name))
    return ignore("there are 10,000 sites");
  Site& site = sites_[name];
  if (!site.online) site.silent_at = now() + first_silence;
  if (kind == "alarms") return site.alarms.take(host_, name, read.value, now());
  hear_health(name, site, read.value, message.retained);
}

void Centre::hear_health(const std::string& name, Site& site, const Value& health, bool retained) {
  if (health["online"] != true) {
    // The will of a host whose standby has taken over comes late.
    if (site.online != true || health["boot"] == site.boot) set_online(name, site, false, retained);
    return;
  }
  const auto within = [&](const char* key, Duration most) {
    return std::clamp(Duration(health[key].integer()), 0ms, most);
  };
  site.boot = health["boot"].text().substr(0, 100);
  site.uptime_ahead = within("uptime_ms", std::chrono::years(100)) - now();
  site.silent_at = now() + (beats_to_silence * within("every_ms", 1h)) + 2s;
  set_online(name, site, true, retained);
  std::string faults;
  for (const Value& fault : health["faults"].items()) {
    if (faults.size() < 1000)
      faults += (faults.empty() ? "" : ", ") + fault.string().substr(0, 200);
  }
  host_.report(name + "/faults", faults, retained);
}

void Centre::set_online(const std::string& name, Site& site, bool online, bool initial) {
  if (std::exchange(site.online, online) == online) return;
  host_.report(name + "/online", online, initial);
  if (!online) return give_up_on([&](const Sent& it) { return it.site == name; });
  // This makes the host retry what waits.
  if (awaited_.erase(name) != 0) host_.recovered(name);
}

void Centre::hear_signal(const std::string& name, const Value& signal) {
  const std::string id(signal["id"].text().substr(0, 200));
  if (!id.empty() && !signals_heard_.add(name + '/' + id)) return;
  host_.event(name + "/signal/" + signal["signal"].string(), signal["fields"],
              flags_for(signal["mode"] == "drill"));
}

void Centre::hear_reply(const std::string& name, const Value& reply) {
  const auto found = unanswered_.find(reply["id"].string());
  if (found == unanswered_.end() || found->second.site != name) return;
  const std::string reason(reply["reason"].text().substr(0, 500));
  const Value& outcome = reply["outcome"];
  if (outcome == "done") {
    host_.answer(found->second.attempt, Answer::done());
  } else {
    miss(found->second, outcome == "failed" ? Answer::failed(reason) : Answer::retry(reason));
  }
  unanswered_.erase(found);
}

void Centre::command(const Attempt& attempt) {
  send(attempt, attempt.parameters["name"], attempt.parameters["fields"]);
}

void Centre::ack(const Attempt& attempt) {
  send(attempt, "ack",
       Value::object({{"alarm", attempt.parameters["alarm"]}, {"by", attempt.parameters["by"]}}));
}

void Centre::send(const Attempt& attempt, const Value& name, const Value& fields) {
  const std::string to = attempt.parameters["to"].string();
  if (const auto fault = site_fault(to); !fault.empty()) throw std::invalid_argument(fault);
  const std::scoped_lock lock(mutex_);
  const Sent sent{attempt.id, to, name, attempt.drill, now() + time_to_reply};
  const auto site = sites_.find(to);
  if (site == sites_.end() || site->second.online != true) {
    if (awaited_.size() < most_sites && awaited_.insert(to).second)
      host_.trouble(to, "it is offline, and a command waits for it");
    return miss(sent, Answer::retry(to + " is offline"));
  }
  const Duration until = now() + site->second.uptime_ahead + attempt.expires_in;
  const std::string payload = to_json(Value::object({{"id", attempt.action_id},
                                                     {"name", name},
                                                     {"fields", fields},
                                                     {"mode", attempt.drill ? "drill" : "live"},
                                                     {"boot", site->second.boot},
                                                     {"until_ms", until.count()}}));
  if (payload.size() > mqtt::most_payload_bytes)
    throw std::invalid_argument(std::string("cannot send the command: ") + mqtt::payload_too_large);
  unanswered_[attempt.action_id] = sent;
  link_.post({topics_.of(to, "command"), payload, 0});
}

void Centre::cancel(uint64_t attempt) {
  const std::scoped_lock lock(mutex_);
  if (erase_if(unanswered_, [&](const auto& it) { return it.second.attempt == attempt; }) != 0)
    host_.answer(attempt, Answer::unknown("the site has not confirmed it"));
}

}  // namespace belfry::fleet
