#include "uplink.hpp"

#include "control/client.hpp"
#include "payload.hpp"

namespace belfry::fleet {

using mqtt::Moment;

// Commands come at QoS 0 with no session, so that the broker keeps none for later. The centre
// sends each again until it is answered.
Uplink::Uplink(const DeviceSetup& setup)
    : host_(setup.host),
      topics_(setup.options),
      site_(setup.options["site"].string()),
      accepted_(setup.options["accept"]),
      every_(setup.options["every"].integer()),
      link_(host_, broker_in(setup), {{{}, {topics_.of(site_, "command")}}, {}}, {}, *this),
      watch_(host_, setup.name, [this](const Summary& it) { take(it); }) {}

mqtt::Broker Uplink::broker_in(const DeviceSetup& setup) const {
  mqtt::Broker broker(setup.options, "belfry-" + setup.name + "-" + setup.installation);
  const Value gone = Value::object({{"online", false}, {"boot", Moment::now().boot}});
  broker.will = {topics_.of(site_, "health"), to_json(gone), 1, true};
  return broker;
}

void Uplink::check(const Value& options, const Problems& problems) {
  check_backbone(options, problems);
  if (const auto fault = site_fault(options["site"].text()); !fault.empty())
    problems.add({"site"}, fault);
}

void Uplink::send(const Attempt& attempt) {
  const std::string payload = to_json(Value::object({{"id", attempt.action_id},
                                                     {"signal", attempt.parameters["signal"]},
                                                     {"fields", attempt.parameters["fields"]},
                                                     {"mode", attempt.drill ? "drill" : "live"}}));
  if (payload.size() > mqtt::most_payload_bytes)
    throw std::invalid_argument(std::string("cannot send the signal: ") + mqtt::payload_too_large);
  link_.publish(attempt.id, {topics_.of(site_, "signal"), payload});
}

void Uplink::take(const Summary& summary) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Summary> old = std::exchange(summary_, summary);
  if (!old || old->alarms != summary.alarms) tell_alarms();
  if (!old || old->faults != summary.faults) tell_health();
}

void Uplink::connected() {
  const std::scoped_lock lock(mutex_);
  tell_alarms();
  tell_health();
}

// The alarms go again too, which mends whatever the broker has dropped.
void Uplink::beat() {
  std::unique_lock lock(mutex_);
  if (Moment::now().uptime - told_at_ < every_) return;
  lock.unlock();
  connected();
}

void Uplink::tell_alarms() {
  if (!summary_) return;
  const Value list = Value::object({{"boot", Moment::now().boot}, {"alarms", summary_->alarms}});
  link_.post({topics_.of(site_, "alarms"), to_json(list), 1, true});
}

void Uplink::tell_health() {
  if (!summary_) return;
  const Moment now = Moment::now();
  told_at_ = now.uptime;
  const Value health = Value::object({{"online", true},
                                      {"boot", now.boot},
                                      {"uptime_ms", now.uptime.count()},
                                      {"every_ms", every_.count()},
                                      {"faults", summary_->faults}});
  link_.post({topics_.of(site_, "health"), to_json(health), 1, true});
}

// A command's deadline is on this machine's uptime, so no clock has to be right.
void Uplink::receive(const mqtt::Message& message, mqtt::Meaning /*meaning*/) {
  const Value command = mqtt::read_payload(host_, message.payload).value;
  const std::string id(command["id"].text().substr(0, 200));
  const Value& name = command["name"];
  if (message.retained || id.empty() || !name.is_text())
    return host_.error("a message on " + message.topic + " is no command, and is ignored");

  std::unique_lock lock(mutex_);
  if (obeyed_.contains(id)) return reply(id, "done");
  if (std::ranges::any_of(being_stored_, [&](const auto& it) { return it.second == id; })) return;
  if (std::ranges::count(accepted_.items(), name) == 0) {
    const std::string why = site_ + " does not accept the command " + to_json(name).substr(0, 100);
    host_.error(why);
    return reply(id, "failed", why);
  }
  if (const Moment now = Moment::now();
      command["boot"] != now.boot || command["until_ms"].integer() <= now.uptime.count()) {
    host_.note("the command " + name.string() + " came too late, and was refused");
    tell_health();
    return reply(id, "retry", "it reached " + site_ + " too late");
  }
  if (name != "ack") return obey(id, command);
  lock.unlock();
  acknowledge(id, command);
}

void Uplink::obey(const std::string& id, const Value& command) {
  being_stored_[++last_receipt_] = id;
  host_.event(command["name"].string(), command["fields"], flags_for(command["mode"] == "drill"),
              last_receipt_);
}

// An alarm's name holds outside text, in which a star is no wildcard.
void Uplink::acknowledge(const std::string& id, const Value& command) try {
  const Value& fields = command["fields"];
  control::Client(host_).value_of(Value::object({{"say", "ack"},
                                                 {"alarm", fields["alarm"]},
                                                 {"by", fields["by"].text().substr(0, 200)},
                                                 {"mode", command["mode"]},
                                                 {"literal", true}}),
                                  control_patience);
  const std::scoped_lock lock(mutex_);
  succeed(id);
} catch (const std::runtime_error& error) {
  reply(id, "retry", error.what());
}

void Uplink::stored(uint64_t receipt) {
  const std::scoped_lock lock(mutex_);
  if (const auto command = being_stored_.extract(receipt)) succeed(command.mapped());
}

void Uplink::succeed(const std::string& id) {
  obeyed_.add(id);
  reply(id, "done");
}

void Uplink::reply(const std::string& id, const char* outcome, const std::string& reason) {
  link_.post({topics_.of(site_, "reply"),
              to_json(Value::object({{"id", id}, {"outcome", outcome}, {"reason", reason}}))});
}

}  // namespace belfry::fleet
