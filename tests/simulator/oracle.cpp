#include "oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace belfry::test {

void Oracle::fail(const std::string& promise) {
  if (broken.empty()) broken = promise;
}

void Oracle::load(const Plan& plan) {
  std::erase_if(marks_, [&](const auto& it) { return it.second.ends <= now; });
  for (auto& [slot, mark] : marks_) {
    for (const RulePlan& rule : plan.rules) {
      if (rule.enabled && rule.response.owner == mark.rule) mark.ends = mark.written + rule.period;
    }
  }
}

void Oracle::restarted(bool rebooted) {
  std::vector<std::string> interrupted;
  for (auto& [message, duty] : duties_) {
    duty.restarted = true;
    duty.rebooted |= rebooted;
    if (duty.under_way) interrupted.push_back(message);
  }
  for (const std::string& message : interrupted) ended(message, Outcome::unknown);
}

void Oracle::expect(const Event& event, const Plan& plan) {
  for (const RulePlan& rule : plan.rules) {
    if (rule.enabled && rule.signal == event.signal) expect_rule(rule, event);
  }
  for (const AlarmPlan& alarm : plan.alarms) {
    if (alarm.id == event.signal) expect_alarm(alarm, event);
  }
  if (event.signal == "stop") cancel("r0", event.drill);
  if (event.signal == "count") calls_["count " + std::to_string(++total_)] = {};
  if (event.signal == "first") half_seen_.try_emplace(event.key, event.n);
  if (event.signal != "second") return;
  if (const auto first = half_seen_.extract(event.key))
    calls_["pair " + std::to_string(first.mapped())] = {plan.situation};
}

void Oracle::expect_rule(const RulePlan& rule, const Event& event) {
  Call call{rule.response, true, event.drill};
  if (rule.recency != "none") {
    call.slot = rule.response.owner + (event.drill ? " drill " : " live ") +
                (rule.recency == "device" ? event.key : "");
    call.period = rule.period;
  }
  if (const auto found = marks_.find(call.slot);
      found != marks_.end() && now < found->second.ends) {
    const Mark& mark = found->second;
    if (mark.firm) return;
    call.certain = !mark.doubtful;
    for (const auto& [message, duty] : duties_) {
      if (duty.run != mark.run) continue;
      if (duty.standing == Duty::Standing::owed) return;
      call.certain = false;
    }
  }
  calls_[rule.response.name + ' ' + std::to_string(event.n)] = std::move(call);
}

void Oracle::expect_alarm(const AlarmPlan& alarm, const Event& event) {
  const std::string instance = alarm.id + '/' + event.key;
  if (alarms_.contains(instance) == event.value) return;
  if (event.value) {
    alarms_[instance] = {alarm.id, event.key, now + alarm.escalates_after};
  } else {
    alarms_.erase(instance);
  }
  const Response& response = event.value ? alarm.step : alarm.on_clear;
  calls_[response.name + ' ' + std::to_string(event.n)] = {.response = response,
                                                           .instance = instance};
}

void Oracle::cancel(const std::string& rule, bool drill) {
  std::erase_if(duties_, [&](const auto& it) {
    return it.second.call.response.owner == rule && it.second.call.drill == drill;
  });
  for (auto& [slot, mark] : marks_) mark.doubtful |= mark.rule == rule;
}

void Oracle::acknowledged(const std::string& instance) {
  if (alarms_.contains(instance)) alarms_[instance].acknowledged = true;
}

void Oracle::logged(const std::string& text) {
  if (text.starts_with("escalated ")) {
    escalated(text.substr(text.find(' ') + 1));
  } else if (const auto call = calls_.extract(text)) {
    begin(text, call.mapped());
  } else {
    fail("ran inside its period, twice or with no cause: " + text);
  }
}

void Oracle::escalated(const std::string& instance) {
  const auto found = alarms_.find(instance);
  if (found == alarms_.end() || found->second.acknowledged || now < found->second.escalates ||
      std::exchange(found->second.escalated, true)) {
    fail("escalated early, twice or needlessly: " + instance);
  }
}

void Oracle::begin(const std::string& run, const Call& call) {
  Mark mark{call.response.owner, run, now, now + call.period, true};
  Duty duty{{}, call, run, ++runs_, now};
  duty.call.response.deeds.clear();
  for (size_t i = 0; i < call.response.deeds.size(); ++i) {
    const Deed& deed = duty.deed = call.response.deeds[i];
    if (deed.kind == Deed::Kind::wait) duty.not_before += deed.length;
    if (deed.kind != Deed::Kind::wait) mark.firm = false;
    if (deed.kind == Deed::Kind::wait || deed.kind == Deed::Kind::pulse) {
      mark.doubtful = true;
      continue;
    }
    const std::string what = run + ' ' + std::to_string(i) + ' ';
    duty.fallback = deed.fallback.empty() ? "" : what + "spare";
    for (const std::string& to : deed.to) duties_[what + to] = duty;
    if (deed.fallback.empty()) continue;
    Duty& spare = duties_[duty.fallback] = duty;
    spare.deed = {};
    spare.deed.device = deed.fallback;
    spare.fallback.clear();
    spare.standing = Duty::Standing::in_reserve;
  }
  if (!call.slot.empty()) marks_[call.slot] = mark;
}

// Belfry may give up on a duty only when the manual allows it, and only out loud.
void Oracle::reported(std::string_view owner, std::string_view error) {
  for (auto& [message, duty] : duties_) {
    if (duty.call.response.owner != owner || duty.standing == Duty::Standing::in_reserve) continue;
    const bool expired = error.starts_with(duty.deed.action() + " expired") &&
                         now >= duty.requested.value_or(duty.not_before) + duty.deed.expires;
    const bool dropped = error.starts_with(duty.deed.action() + " was dropped") && stale &&
                         duty.restarted && duty.deed.kind == Deed::Kind::fire;
    if (!expired && !dropped) continue;
    duty.standing = Duty::Standing::excused;
    call_on_fallback(duty);
  }
}

void Oracle::call_on_fallback(const Duty& duty) {
  const auto spare = duties_.find(duty.fallback);
  if (spare != duties_.end() && spare->second.standing == Duty::Standing::in_reserve)
    spare->second.standing = Duty::Standing::owed;
}

void Oracle::requested(const std::string& message, const std::string& action_id) {
  const auto found = duties_.find(message);
  if (found == duties_.end() || found->second.standing == Duty::Standing::in_reserve) {
    fail("sent again, or with no cause: " + message);
    return;
  }
  Duty& duty = found->second;
  if (now < duty.not_before) fail("sent before its wait was over: " + message);
  if (!duty.requested) std::tie(duty.requested, duty.action_id) = std::pair(now, action_id);
  if (action_id != duty.action_id) fail("its action id changed: " + message);
  if (!duty.call.response.name.ends_with("-clear")) return;
  for (const auto& [other, step] : duties_) {
    if (step.call.instance == duty.call.instance && step.call.response.name.ends_with("-step") &&
        step.order < duty.order && step.deed.device == duty.deed.device &&
        step.standing == Duty::Standing::owed) {
      fail(fmt::format("{} overtook {}", message, other));
    }
  }
}

void Oracle::started(const std::string& message) {
  const auto found = duties_.find(message);
  if (found == duties_.end()) return fail("started after it had ended: " + message);
  Duty& duty = found->second;
  if (std::exchange(duty.under_way, true)) fail("two attempts overlap: " + message);
  if (duty.attempts++ == 0) duty.first_attempt = now;
  if (now >= *duty.requested + duty.deed.expires) fail("started after it expired: " + message);
  if (stale && duty.rebooted && duty.deed.kind == Deed::Kind::fire)
    fail("not safe to repeat, and started on a stale clock: " + message);
}

void Oracle::ended(const std::string& message, Outcome outcome) {
  const auto found = duties_.find(message);
  if (found == duties_.end()) return;
  Duty& duty = found->second;
  duty.under_way = false;
  if (outcome == Outcome::done || outcome == Outcome::unknown) {
    for (auto& [slot, mark] : marks_) mark.firm |= mark.run == duty.run;
  }
  const std::vector<Duration>& retry = duty.deed.retry;
  if (outcome == Outcome::done) {
    duties_.erase(duty.fallback);
    duties_.erase(found);
  } else if (outcome == Outcome::failed || !duty.fallback.empty() ||
             (outcome == Outcome::unknown && duty.deed.kind == Deed::Kind::fire) ||
             (!retry.empty() && duty.attempts > retry.size())) {
    call_on_fallback(duty);
    duties_.erase(found);
  } else if (!retry.empty() && now >= duty.first_attempt + retry.back()) {
    duty.standing = Duty::Standing::excused;  // retries that were missed are made once
  }
}

void Oracle::check() {
  for (const auto& [text, call] : std::exchange(calls_, {})) {
    if (call.certain) fail("did not run: " + text);
  }
  for (const auto& [instance, alarm] : alarms_) {
    if (!alarm.acknowledged && !alarm.escalated && now >= alarm.escalates)
      fail("did not escalate: " + instance);
  }
}

std::string Oracle::owed() const {
  for (const auto& [message, duty] : duties_) {
    if (duty.standing == Duty::Standing::owed) return message;
  }
  return "";
}

std::set<std::string> Oracle::held_outputs(const Plan& plan) const {
  std::set<std::string> held;
  for (const auto& [instance, alarm] : alarms_) {
    const AlarmPlan& its = *std::ranges::find(plan.alarms, alarm.id, &AlarmPlan::id);
    if (its.holds_until_ack && alarm.acknowledged) continue;
    const size_t brace = its.holds.find('{');
    held.insert(brace == std::string::npos ? its.holds : its.holds.substr(0, brace) + alarm.key);
  }
  return held;
}

}  // namespace belfry::test
