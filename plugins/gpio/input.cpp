#include "input.hpp"

#include <poll.h>

namespace belfry::gpio {

Input::Input(Host host, InputWiring wiring, std::unique_ptr<Line> line)
    : host_(host),
      wiring_(std::move(wiring)),
      line_(std::move(line)),
      debouncer_(wiring_.debounce, first_level()) {}

void Input::read() {
  if (has_edges()) {
    for (const Edge& edge : line_->read_edges()) report(debouncer_.edge(edge));
  }
  // The kernel drops edges when its queue is full, so the level has the last word.
  const auto now = Clock::now();
  const bool level = line_->level();
  if (!has_edges()) report(debouncer_.reading(level, now));
}

bool Input::has_edges() const {
  pollfd waiting{descriptor(), POLLIN, 0};
  return poll(&waiting, 1, 0) > 0;
}

bool Input::first_level() const {
  // Edges so far come from the bias taking hold, and are no presses.
  if (has_edges()) line_->read_edges();
  const bool level = line_->level();
  report(level, true);
  return level;
}

void Input::report(std::optional<bool> level, bool initial) const {
  if (level) host_.report(wiring_.name, *level != wiring_.active_low, initial);
}

}  // namespace belfry::gpio
