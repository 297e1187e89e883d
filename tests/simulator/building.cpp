#include "building.hpp"

#include <belfry/c/device.h>

namespace belfry::test {

void Building::request(const Request& request) {
  const Value& with = request.parameters;
  Attempt& attempt = attempts_.emplace_back();
  attempt.id = request.id;
  attempt.device = request.device;
  attempt.waits_for_commit = !request.safe_to_repeat;
  const std::string action_id =
      std::to_string(request.began.count()) + '-' + std::to_string(request.action_id);
  if (request.operation == "set") {
    attempt.lane = attempt.device + '/' + with["output"].string();
    attempt.on = with["value"].boolean();
    attempt.must_not_repeat = attempt.on && with["output"].text().starts_with("door");
    attempt.identity = attempt.lane + ' ' + action_id;
    return;
  }
  attempt.lane = attempt.device + '.' + std::string(request.operation);
  attempt.message = with["what"].string() + ' ' + with["to"].string();
  attempt.identity = attempt.lane + ' ' + attempt.message;
  attempt.must_not_repeat = request.operation == "fire";
  oracle_.requested(attempt.message, action_id);
}

void Building::withdraw(AttemptId id) {
  const auto attempt = std::ranges::find(attempts_, id, &Attempt::id);
  if (attempt == attempts_.end()) return;
  if (attempt->stage != Stage::queued) oracle_.ended(attempt->message, Outcome::unknown);
  attempts_.erase(attempt);
}

bool Building::start_attempts(Engine& engine) {
  bool commit = false;
  std::set<std::string_view> busy;
  for (Attempt& attempt : attempts_) {
    if (!busy.insert(attempt.lane).second || attempt.stage != Stage::queued) continue;
    attempt.stage = Stage::started;
    if (!attempt.message.empty()) oracle_.started(attempt.message);
    engine.started(attempt.id);
    attempt.waits_for_commit &= moods[attempt.device] != Mood::offline;
    commit |= attempt.waits_for_commit;
  }
  return commit;
}

void Building::send_attempts(Duration now, bool committed) {
  for (Attempt& attempt : attempts_) {
    if (attempt.stage == Stage::started && (committed || !attempt.waits_for_commit))
      send(attempt, now);
  }
}

// A device that refuses a held output, or an "off", is past belfry's help, so none does.
void Building::send(Attempt& attempt, Duration now) {
  const Mood mood = moods[attempt.device];
  attempt.stage = Stage::sent;
  if (mood == Mood::well || mood == Mood::slow) {
    carry_out(attempt);
  } else if (mood == Mood::vague || mood == Mood::hung) {
    attempt.outcome = Outcome::unknown;
    if (dice_.one_in(2)) carry_out(attempt);
  } else {
    const bool may_fail = !attempt.message.empty() || attempt.must_not_repeat;
    attempt.outcome = mood == Mood::failing && may_fail ? Outcome::failed : Outcome::retry;
  }
  if (mood == Mood::hung) return;
  attempt.answers_at = now + (mood == Mood::slow ? 7s : one_of(dice_, {0ms, 10ms, 50ms}));
}

void Building::carry_out(const Attempt& attempt) {
  if (attempt.message.empty()) {
    outputs_on.erase(attempt.lane);
    if (attempt.on) outputs_on.insert(attempt.lane);
    if (!attempt.must_not_repeat) return;
  }
  ++carried_out;
  if (done_before_.insert(attempt.identity).second) return;
  ++repeated;
  if (attempt.must_not_repeat)
    oracle_.fail("not safe to repeat, and repeated: " + attempt.identity);
}

bool Building::answer(Engine& engine, Duration now) {
  constexpr std::array<uint32_t, 4> codes{BELFRY_DONE, BELFRY_RETRY, BELFRY_FAILED, BELFRY_UNKNOWN};
  const auto due = std::ranges::min_element(attempts_, {}, &Attempt::answers_at);
  if (due == attempts_.end() || due->answers_at > now) return false;
  const Attempt attempt = std::move(*due);
  attempts_.erase(due);
  oracle_.ended(attempt.message, attempt.outcome);
  engine.answered(attempt.id, codes.at(static_cast<size_t>(attempt.outcome)), {});
  engine.advance_to(engine.now());
  return true;
}

Duration Building::next_answer() const {
  const auto due = std::ranges::min_element(attempts_, {}, &Attempt::answers_at);
  return due == attempts_.end() ? Duration::max() : due->answers_at;
}

}  // namespace belfry::test
