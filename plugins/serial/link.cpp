#include "serial/link.hpp"

#include <belfry/worker.hpp>

namespace belfry {

using namespace std::chrono_literals;

Link::Link(Host host, Port port, Conversation conversation)
    : host_(host),
      port_(std::move(port)),
      conversation_(std::move(conversation)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Link::~Link() {
  thread_.request_stop();
  abort_.raise();
}

void Link::post(const Attempt& attempt) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(attempt);
  wake_.raise();
}

void Link::cancel(uint64_t attempt) {
  const std::scoped_lock lock(mutex_);
  if (taken_ == attempt) {
    abandon("there had been no answer");
    abort_.raise();
  } else if (std::erase_if(waiting_, [&](const Attempt& it) { return it.id == attempt; }) > 0) {
    host_.answer(attempt, Answer::retry("the line was busy"));
  }
}

void Link::ready() {
  ready_ = true;
  host_.online();
}

std::optional<Attempt> Link::take() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() <= 1) wake_.lower();
  if (waiting_.empty()) return std::nullopt;
  Attempt attempt = std::move(waiting_.front());
  waiting_.pop_front();
  taken_ = attempt.id;
  committed_ = false;
  return attempt;
}

void Link::commit() {
  const std::scoped_lock lock(mutex_);
  committed_ = true;
}

void Link::finish(const Answer& answer) {
  const std::scoped_lock lock(mutex_);
  if (taken_) host_.answer(*std::exchange(taken_, std::nullopt), answer);
}

void Link::run(const std::stop_token& stop) {
  Backoff backoff(250ms, 10s);
  std::optional<std::chrono::milliseconds> rest = 0ms;
  while (!stop.stop_requested()) {
    try {
      ready_ = false;
      const auto pause = rest ? *rest : backoff.next();
      wait_for({-1, 0, 0}, Clock::now() + pause, abort_, rest ? &wake_ : nullptr);
      rest.reset();
      Line line(port_, port_.open(abort_), abort_);
      rest = conversation_(*this, line);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) break_off(error.what());
    }
    if (ready_) backoff.reset();
  }
}

// Going offline and back would bring every retry forward, so a peer that drops the line at each
// message gets one more chance first.
void Link::break_off(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  const bool cancelled = abort_.lower();
  abandon(why);
  if (ready_ || cancelled) return;
  host_.offline(why);
  for (const Attempt& attempt : std::exchange(waiting_, {})) {
    host_.answer(attempt.id, Answer::retry(why));
  }
}

void Link::abandon(const std::string& why) {
  if (!taken_) return;
  host_.answer(*std::exchange(taken_, std::nullopt),
               committed_ ? Answer::unknown(why) : Answer::retry(why));
}

}  // namespace belfry
