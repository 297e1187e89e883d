#include "poller.hpp"

#include <csignal>

namespace belfry::modbus {

Poller::Poller(const Value& options, Host host)
    : reporter_(host),
      link_(Endpoint(options), stop_.get_token()),
      period_(options["poll"].integer()) {
  std::map<int, std::vector<Point>> polled;
  for (const auto& [name, declared] : options["points"].members()) {
    Point point = make_point(name.string(), declared, options["unit"]);
    auto& of_unit = polled[point.unit];
    if (point.read) of_unit.push_back(std::move(point));
  }
  for (auto& [id, points] : polled) {
    units_.try_emplace(id, id, std::move(points), options, link_, reporter_);
  }
}

void Poller::run() {
  // For RTU over TCP libmodbus calls write(), which raises SIGPIPE on a closed socket.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  for (auto due = Clock::now(); !stop_.stop_requested();) {
    due = poll_round(due);
    write_until(due);
  }
}

void Poller::write(Write write) {
  {
    const std::scoped_lock lock(mutex_);
    writes_.push_back(std::move(write));
  }
  wake_.notify_one();
}

void Poller::cancel(uint64_t attempt) {
  const std::scoped_lock lock(mutex_);
  if (std::erase_if(writes_, [&](const Write& it) { return it.attempt == attempt; }) > 0) {
    reporter_.tell(&Host::answer, attempt, Answer::retry("cancelled before it was sent"));
  } else if (under_way_ == attempt) {
    under_way_.reset();
    reporter_.tell(&Host::answer, attempt, Answer::unknown("cancelled before the unit answered"));
  }
}

void Poller::stop() {
  reporter_.cut();
  stop_.request_stop();
}

// Returns when the next is due.
Clock::time_point Poller::poll_round(Clock::time_point due) {
  try {
    poll_units();
  } catch (const LinkDown& error) {
    // A device that takes one connection may refuse the next until it has let go of the last.
    if (std::exchange(link_failed_, true)) {
      reporter_.offline(error.what());
      for (auto& [id, unit] : units_) unit.forget();
    }
    return Clock::now() + reconnect_.next();
  }
  link_failed_ = false;
  const auto now = Clock::now();
  if (all_units(&Unit::is_silent)) return now + std::min(period_, reconnect_.next());
  reconnect_.reset();
  return std::max(due + period_, now);
}

void Poller::poll_units() {
  link_.prepare();
  // With nothing to ask of a unit, an open line is all the health there is.
  if (!all_units(&Unit::has_points)) reporter_.online();
  const bool was_deserted = all_units(&Unit::is_silent);
  for (auto& [id, unit] : units_) unit.poll([this] { write_until({}); });
  // Last, so that telling of no change never holds up the reading of one.
  for (auto& [id, unit] : units_) unit.repeat_readings();

  // When all are silent the fault is likely the line's, and they will come back together.
  if (was_deserted || all_units(&Unit::is_silent)) {
    for (auto& [id, unit] : units_) unit.shorten_rest();
  }
  if (all_units(&Unit::has_points) && all_units(&Unit::is_lost)) {
    reporter_.offline("no answer from any unit");
  }
}

bool Poller::all_units(bool (Unit::*is)() const) const {
  return !units_.empty() &&
         std::ranges::all_of(units_, [&](const auto& entry) { return (entry.second.*is)(); });
}

// Past the deadline it does just one, so that a stream of writes cannot starve the polls.
void Poller::write_until(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const auto waiting = [&] { return !writes_.empty(); };
  do {
    if (Clock::now() < deadline) wake_.wait_until(lock, stop_.get_token(), deadline, waiting);
    if (!waiting()) return;
    const Write write = std::move(writes_.front());
    writes_.pop_front();
    under_way_ = write.attempt;
    lock.unlock();
    const Answer answer = perform(write);
    lock.lock();
    if (std::exchange(under_way_, std::nullopt))
      reporter_.tell(&Host::answer, write.attempt, answer);
  } while (Clock::now() < deadline && !link_failed_);
}

Answer Poller::perform(const Write& write) {
  try {
    return units_.at(write.point.unit).set(write.point, write.value);
  } catch (const LinkDown& error) {
    link_failed_ = true;
    return Answer::retry(error.what());
  }
}

}  // namespace belfry::modbus
