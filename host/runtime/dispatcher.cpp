#include "runtime/dispatcher.hpp"

#include <fmt/format.h>

#include "language/conform.hpp"
#include "language/spelling.hpp"

namespace belfry {
namespace {

constexpr size_t most_under_way = 256;
constexpr size_t most_queued = 100'000;
constexpr int seconds_to_answer_cancel = 5;

// Anything live comes before any drill.
int calm_of(const Request& request) {
  return (request.mode == Mode::drill ? 10 : 0) - static_cast<int>(request.priority);
}

}  // namespace

Dispatcher::Dispatcher(Services& services, std::string device, Send send)
    : services_(services),
      device_(std::move(device)),
      send_(std::move(send)),
      commit_patience_(services.loop, [this] {
        for (const uint64_t number : std::exchange(held_for_commit_, {})) this->send(number);
      }) {}

void Dispatcher::set_gate(Gate gate, std::string reason) {
  gate_ = gate;
  gate_reason_ = std::move(reason);
  pump();
}

void Dispatcher::request(const Request& request) {
  const OperationSpec* operation =
      kind_ ? find_named(kind_->operations, request.operation) : nullptr;
  if (operation == nullptr) {
    refuse(request.id, BELFRY_FAILED,
           fmt::format("the pack has no device {} that can {}", device_, request.operation));
    return;
  }
  Conformer conformer{.input = Conformer::Input::rendered_parameters,
                      .folder = request.folder.text()};
  Value parameters = conformer.table(request.parameters, operation->parameters);
  if (!conformer.problems.empty()) {
    refuse(request.id, BELFRY_FAILED, conformer.problems.front().message);
    return;
  }
  // One that replaces another must not overtake it either.
  const bool has_lane = operation->is(BELFRY_OPERATION_EXCLUSIVE | BELFRY_OPERATION_REPLACES);
  std::string lane =
      has_lane ? operation->name + ' ' + to_text(parameters[operation->subject]) : "";
  enqueue({request.id,
           {calm_of(request), request.began, request.action_id},
           std::move(lane),
           request.operation,
           std::move(parameters),
           services_.engine.now() + request.expires_in,
           request.mode == Mode::drill,
           request.safe_to_repeat,
           operation->is(BELFRY_OPERATION_INTERRUPTIBLE)});
  if (queued() > most_queued) shed_one();
  pump();
}

void Dispatcher::enqueue(Attempt attempt) {
  places_[attempt.id] = {attempt.lane, attempt.rank};
  Queue& queue = lanes_[attempt.lane];
  queue.emplace(attempt.rank, std::move(attempt));
}

Dispatcher::Attempt Dispatcher::dequeue(const std::string& lane, Rank rank) {
  const auto queue = lanes_.find(lane);
  Attempt attempt = std::move(queue->second.extract(rank).mapped());
  if (queue->second.empty()) lanes_.erase(queue);
  places_.erase(attempt.id);
  return attempt;
}

void Dispatcher::shed_one() {
  const auto last = std::ranges::max_element(
      lanes_, {}, [](const auto& it) { return it.second.rbegin()->first; });
  refuse(dequeue(last->first, last->second.rbegin()->first).id, BELFRY_FAILED,
         "the device's queue is full");
  services_.engine.shed("queued actions", device_, 1);
}

// The engine is in the middle of its request, so it gets the answer afterwards.
void Dispatcher::refuse(AttemptId id, uint32_t outcome, std::string reason) {
  services_.engine.started(id);
  refusals_.push_back({id, outcome, std::move(reason)});
}

bool Dispatcher::settle() {
  if (std::exchange(lane_freed_, false)) pump();
  if (refusals_.empty()) return false;
  for (const auto& [id, outcome, reason] : std::exchange(refusals_, {})) {
    services_.engine.answered(id, outcome, reason);
    services_.engine.advance_to(services_.engine.now());
  }
  return true;
}

bool Dispatcher::may_start(const Attempt& attempt) const {
  const uint64_t* busy = find_in(busy_lanes_, attempt.lane);
  if (busy == nullptr || gate_ != Gate::open) return true;
  const Attempt& other = flights_.at(*busy).attempt;
  return other.interruptible && attempt.rank.calm < other.rank.calm;
}

void Dispatcher::pump() {
  while (gate_ != Gate::wait) {
    const Attempt* best = nullptr;
    const bool full =
        gate_ == Gate::open &&
        (flights_.size() >= (kind_->concurrency != 0 ? kind_->concurrency : most_under_way) ||
         (limit_ != 0 && flights_.size() >= limit_));
    for (const auto& [lane, queue] : lanes_) {
      const Attempt& first = queue.begin()->second;
      const bool has_room = !full || busy_lanes_.contains(lane);
      if (has_room && may_start(first) && (best == nullptr || first.rank < best->rank))
        best = &first;
    }
    if (best == nullptr) return;
    Attempt attempt = dequeue(best->lane, best->rank);
    if (gate_ == Gate::open) {
      start(std::move(attempt));
    } else {
      refuse(attempt.id, gate_ == Gate::refuse ? BELFRY_RETRY : BELFRY_FAILED, gate_reason_);
    }
  }
}

void Dispatcher::start(Attempt attempt) {
  if (const uint64_t* busy = find_in(busy_lanes_, attempt.lane)) {
    Flight& other = flights_.at(*busy);
    other.interrupted = true;
    services_.engine.paused(other.attempt.id);
    cancel(*busy, other);
  }
  const uint64_t number = next_number_++;
  const Attempt& mine = flights_.emplace(number, Flight{std::move(attempt)}).first->second.attempt;
  flight_numbers_[mine.id] = number;
  if (!mine.lane.empty()) busy_lanes_[mine.lane] = number;
  services_.engine.started(mine.id);
  if (mine.safe_to_repeat) {
    send(number);
    return;
  }
  // So that a restart knows that it may have happened; but a slow disk must not hold it for long.
  held_for_commit_.push_back(number);
  commit_patience_.fire_within(250ms);
  services_.committer.when_stored([this, number](bool) { send(number); });
}

void Dispatcher::send(uint64_t number) {
  Flight* flight = find_in(flights_, number);
  if (flight == nullptr || std::exchange(flight->sent, true)) return;
  const Attempt& attempt = flight->attempt;
  send_(Value::object({{"say", "perform"},
                       {"id", number},
                       {"operation", attempt.operation},
                       {"with", attempt.parameters},
                       {"action", fmt::format("{}-{:x}-{:x}", services_.installation,
                                              attempt.rank.began.count(), attempt.rank.action)},
                       {"expires_in", (attempt.expires_at - services_.engine.now()).count()},
                       {"drill", attempt.drill}}));
}

// Its lane is free at once, as whatever follows reaches the device after the cancel.
void Dispatcher::cancel(uint64_t number, Flight& flight) {
  if (const uint64_t* busy = find_in(busy_lanes_, flight.attempt.lane);
      busy != nullptr && *busy == number) {
    busy_lanes_.erase(flight.attempt.lane);
  }
  if (flight.sent) {
    send_(Value::object({{"say", "cancel"}, {"id", number}}));
    return;
  }
  Attempt attempt = std::move(flight.attempt);
  const bool again = flight.interrupted && !flight.withdrawn;
  flight_numbers_.erase(attempt.id);
  flights_.erase(number);
  if (again) enqueue(std::move(attempt));
}

void Dispatcher::withdraw(AttemptId id) {
  if (const auto* place = find_in(places_, id)) {
    dequeue(place->first, place->second);
  } else if (const uint64_t* number = find_in(flight_numbers_, id)) {
    Flight& flight = flights_.at(*number);
    flight.withdrawn = true;
    cancel(*number, flight);
    lane_freed_ = true;
  }
}

void Dispatcher::answered(uint64_t number, uint32_t outcome, std::string_view reason) {
  auto entry = flights_.extract(number);
  if (!entry) return;
  auto& [attempt, sent, interrupted, withdrawn, seconds] = entry.mapped();
  flight_numbers_.erase(attempt.id);
  if (!interrupted && !withdrawn) busy_lanes_.erase(attempt.lane);
  if (outcome == BELFRY_DONE && attempt.operation == "set") {
    last_outputs_.set(attempt.parameters["output"].text(), attempt.parameters["value"]);
  }
  if (interrupted && !withdrawn && outcome != BELFRY_DONE) {
    enqueue(std::move(attempt));
  } else {
    services_.engine.answered(attempt.id, std::min<uint32_t>(outcome, BELFRY_UNKNOWN), reason);
    services_.engine.advance_to(services_.engine.now());
  }
  pump();
}

void Dispatcher::lost(std::string_view reason) {
  while (!flights_.empty()) {
    const auto& [number, flight] = *flights_.begin();
    answered(number, flight.sent ? BELFRY_UNKNOWN : BELFRY_RETRY, reason);
  }
}

void Dispatcher::forget_outputs_not_in(const Value& options) {
  const Value before = std::exchange(last_outputs_, Value::object());
  for (const Member& output : before.members()) {
    const auto names_it = [&](const Member& table) {
      return table.value.find(output.name.text()) != nullptr;
    };
    if (std::ranges::any_of(options.members(), names_it))
      last_outputs_.add(output.name, output.value);
  }
}

bool Dispatcher::tick() {
  bool hung = false;
  for (auto& [number, flight] : flights_) {
    if (flight.interrupted || flight.withdrawn)
      hung |= ++flight.seconds_since_cancel > seconds_to_answer_cancel;
  }
  return hung;
}

}  // namespace belfry
