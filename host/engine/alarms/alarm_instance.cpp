// An instance's states. alarm_response.cpp has what it does about them.
#include "engine/alarms/alarm_instance.hpp"

#include "engine/core.hpp"

namespace belfry {
namespace {

std::optional<Duration> later(std::optional<Duration> time, std::optional<Duration> by) {
  return time && by ? std::optional(*time + *by) : std::nullopt;
}

// A device repeats itself with a new reading. Writing only that over the kept event saves freeing
// and allocating the rest, which among many instances is far away in memory.
void overwrite(Scope& kept, const Scope& newer) {
  for (const Value* part : {&kept.signal, &kept.captures, &kept.fields})
    __builtin_prefetch(part->c_value()->as.text);
  const auto fields = newer.fields.members();
  if (kept.signal != newer.signal || kept.captures != newer.captures || fields.size() > 8 ||
      !std::ranges::equal(kept.fields.members(), fields, {}, &Member::name, &Member::name)) {
    kept = newer;
    return;
  }
  for (const auto& [name, value] : fields) kept.fields.set(name.text(), value);
  kept.mode = newer.mode;
  kept.event_id = newer.event_id;
}

}  // namespace

AlarmInstance::AlarmInstance(Value key, Alarm& alarm, Mode mode)
    : Durable(alarm.core.ledger),
      alarm_(alarm),
      key_(std::move(key)),
      wait_(core().timers, this, Calls<&AlarmInstance::wait_ended>(), Clock::watched),
      silence_(core().timers, this, Calls<&AlarmInstance::silence_lasted>(), Clock::watched),
      lapse_(core().timers, this, Calls<&AlarmInstance::acknowledgement_lapsed>()),
      mode_(mode) {}

std::string AlarmInstance::name() const { return alarm_.instance_name(key()); }
Core& AlarmInstance::core() const { return alarm_.core; }
const AlarmSpec& AlarmInstance::spec() const { return *alarm_.spec; }

void AlarmInstance::join(AlarmBatch& batch) {
  touch();
  batch.touched.push_back({&alarm_, mode_, key_});
}

void AlarmInstance::hear(Hit raise, Hit clear, AlarmBatch& batch) {
  if (spec().silent) {
    if (raise.truth == true) hear_sign_of_life(*raise.scope, batch);
    raise = {};
  } else if (!spec().clear && raise.truth) {
    clear = {raise.scope, !*raise.truth};
  }
  if (active_) {
    hear_while_active(raise, clear, batch);
  } else {
    hear_while_inactive(raise, clear, batch);
  }
}

void AlarmInstance::hear_sign_of_life(const Scope& scope, AlarmBatch& batch) {
  if (!last_sign_) touch();
  touch_lazily();
  last_sign_ = core().timers.now(Clock::watched);
  if (active_ && !normal_) {
    clearing_ = std::make_unique<Scope>(scope);
    return_to_normal(batch);
  }
  overwrite(raising_, scope);
  set_timers();
}

void AlarmInstance::hear_while_inactive(Hit raise, Hit clear, AlarmBatch& batch) {
  if (raise.truth == true) {
    overwrite(raising_, *raise.scope);
    touch_lazily();
    if (spec().raise_for > 0ms) {
      wait(true);
    } else {
      this->raise(batch);
    }
  } else if (waiting_since_ && (raise.truth == false || clear.truth == true)) {
    wait(false);
    join(batch);
  }
}

void AlarmInstance::hear_while_active(Hit raise, Hit clear, AlarmBatch& batch) {
  if (clear.truth == true) {
    if (normal_) return;
    clearing_ = std::make_unique<Scope>(*clear.scope);
    touch_lazily();
    if (spec().clear_for > 0ms) {
      wait(true);
    } else {
      return_to_normal(batch);
    }
    return;
  }
  if (clear.truth == false || raise.truth == true) wait(false);
  if (raise.truth != true) return;
  overwrite(raising_, *raise.scope);
  clearing_.reset();
  touch_lazily();
  if (std::exchange(normal_, false)) touch();
  if (acknowledged_at_ && !spec().raise.condition) drop_acknowledgement(batch);
}

void AlarmInstance::wait(bool on) {
  if (on == waiting_since_.has_value()) return;
  waiting_since_ = on ? std::optional(core().timers.now(Clock::watched)) : std::nullopt;
  touch();
  set_timers();
}

void AlarmInstance::set_timers() {
  wait_.retime(later(waiting_since_, active_ ? spec().clear_for : spec().raise_for));
  lapse_.retime(later(acknowledged_at_, spec().ack_lasts));
  const bool watching = !active_ || normal_;
  silence_.retime(watching ? later(later(last_sign_, spec().silent), spec().raise_for)
                           : std::nullopt);
}

void AlarmInstance::raise(AlarmBatch& batch) {
  wait(false);
  join(batch);
  if (!alarm_.make_way_for(mode_, key(), batch)) return;
  active_ = true;
  raised_at_ = core().timers.now();
  alarm_.count(mode_, +1, batch);
  alarm_.update_hours(batch);
  render_outputs();
  announce("raised", batch);
}

bool AlarmInstance::acknowledge(const Value& by, AlarmBatch& batch) {
  if (!active_ || acknowledged_at_) return false;
  acknowledged_at_ = core().timers.now();
  by_ = by;
  join(batch);
  set_timers();
  announce("acked", batch);
  if (normal_ || spec().is_button()) end(batch);
  return true;
}

void AlarmInstance::drop_acknowledgement(AlarmBatch& batch) {
  acknowledged_at_.reset();
  by_ = {};
  join(batch);
  set_timers();
}

void AlarmInstance::clear(const Value& by, AlarmBatch& batch) {
  if (waiting_since_) join(batch);
  wait(false);
  if (!active_ || normal_) return;
  if (!by.is_null()) by_ = by;
  clearing_.reset();
  return_to_normal(batch);
}

void AlarmInstance::return_to_normal(AlarmBatch& batch) {
  wait(false);
  normal_ = true;
  if (last_sign_) last_sign_ = core().timers.now(Clock::watched);
  join(batch);
  set_timers();
  if (!spec().latch || acknowledged_at_) end(batch);
}

void AlarmInstance::end(AlarmBatch& batch) {
  if (!normal_) clearing_.reset();
  normal_ = true;
  announce("cleared", batch);
  if (spec().on_clear && (last_step_at_ || spec().steps.empty())) {
    batch.launches.push_back(
        {{&alarm_, mode_, key_},
         AlarmBatch::OnClear{scope_for_templates(batch.cause.event_id), name()}});
  }
  deactivate(batch);
  set_timers();
}

void AlarmInstance::discard(AlarmBatch& batch) {
  last_sign_.reset();
  deactivate(batch);
  for (Timer* timer : {&wait_, &silence_, &lapse_}) timer->cancel();
}

void AlarmInstance::deactivate(AlarmBatch& batch) {
  if (std::exchange(active_, false)) alarm_.count(mode_, -1, batch);
  normal_ = false;
  clearing_.reset();
  by_ = outputs_ = {};
  acknowledged_at_ = waiting_since_ = last_step_at_ = std::nullopt;
  steps_since_ = {};
  steps_.clear();
  join(batch);
}

void AlarmInstance::expect() {
  if (last_sign_) return;
  last_sign_ = core().timers.now(Clock::watched);
  Segments parts(key());
  for (const std::string& name : spec().key.names) raising_.captures.set(name, parts.next());
  touch();
  set_timers();
}

// Concluding may destroy this instance, so each of these three does that last.
void AlarmInstance::wait_ended() {
  AlarmBatch batch{
      {spec().id, (clearing_ ? *clearing_ : raising_).event_id, core().events.fresh_chain()}};
  if (active_) {
    return_to_normal(batch);
  } else {
    raise(batch);
  }
  core().alarms.conclude(batch);
}

void AlarmInstance::silence_lasted() {
  AlarmBatch batch{{spec().id, 0, core().events.fresh_chain()}};
  normal_ = false;
  touch();
  if (!active_) raise(batch);
  core().alarms.conclude(batch);
}

void AlarmInstance::acknowledgement_lapsed() {
  AlarmBatch batch{{spec().id, 0, core().events.fresh_chain()}};
  drop_acknowledgement(batch);
  core().alarms.conclude(batch);
}

Value AlarmInstance::save() const {
  return Value::object({{"kind", "alarm instance"},
                        {"alarm", alarm_.identity.id},
                        {"key", key_},
                        {"mode", name_of(mode_)},
                        {"active", active_},
                        {"normal", normal_},
                        {"raising", save_scope(raising_)},
                        {"clearing", clearing_ ? save_scope(*clearing_) : Value()},
                        {"by", by_},
                        {"outputs", outputs_},
                        {"raised_at", raised_at_.count()},
                        {"acknowledged_at", save_time(acknowledged_at_)},
                        {"waiting_since", save_time(waiting_since_)},
                        {"last_sign", save_time(last_sign_)},
                        {"steps_since", save_time(steps_since_[0])},
                        {"lasting_steps_since", save_time(steps_since_[1])},
                        {"last_step_at", save_time(last_step_at_)},
                        {"steps", list_of(steps_, [](const Step& it) { return it.timer.save(); })},
                        {"wait", wait_.save()},
                        {"silence", silence_.save()},
                        {"lapse", lapse_.save()}});
}

void AlarmInstance::restore(const Record& record) {
  adopt(record);
  const Value& body = record.body;
  active_ = body["active"].boolean();
  normal_ = body["normal"].boolean();
  raising_ = scope_in(body["raising"]);
  if (!body["clearing"].is_null()) clearing_ = std::make_unique<Scope>(scope_in(body["clearing"]));
  by_ = body["by"];
  outputs_ = body["outputs"];
  raised_at_ = duration_in(body["raised_at"]);
  acknowledged_at_ = time_in(body["acknowledged_at"]);
  waiting_since_ = time_in(body["waiting_since"]);
  // Signs of life are stored once a minute, so some may have come since this one.
  last_sign_ = later(time_in(body["last_sign"]), core().watched_since_full_commit);
  if (last_sign_) last_sign_ = std::min(*last_sign_, core().timers.now(Clock::watched));
  steps_since_ = {time_in(body["steps_since"]), time_in(body["lasting_steps_since"])};
  last_step_at_ = time_in(body["last_step_at"]);
  for (const Value& timer : body["steps"].items()) {
    steps_.emplace_back(*this, steps_.size()).timer.restore(timer);
  }
  wait_.restore(body["wait"]);
  silence_.restore(body["silence"]);
  lapse_.restore(body["lapse"]);
}

void AlarmInstance::load(AlarmBatch& batch) {
  const auto matches = [&](const Pattern& pattern) {
    return pattern.matches(raising_.signal.text());
  };
  const bool still_watched =
      std::ranges::count(spec().expected_keys, key()) != 0 ||
      (!raising_.signal.is_null() && std::ranges::any_of(spec().raise.on, matches));
  if (!spec().silent || mode_ == Mode::drill) {
    last_sign_.reset();
  } else if (!still_watched) {
    discard(batch);
  } else if (!last_sign_) {
    last_sign_ = core().timers.now(Clock::watched);
  }
  if (active_) render_outputs();
  load_steps();
  set_timers();
  join(batch);
  if (active_ && ((normal_ && !spec().latch) || (acknowledged_at_ && spec().is_button())))
    end(batch);
}

}  // namespace belfry
