// Tells quickly which event, if any, is going on at a moment.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "values.hpp"

namespace belfry::schedule {

// Turns what some zone's clocks show into the moment.
using Clock = std::function<WallTime(LocalTime)>;

inline WallTime as_utc(LocalTime time) { return WallTime(time.time_since_epoch()); }

struct Span {
  WallTime start;
  WallTime end;
};

Span span_from(const Clock& clock, LocalTime start, Length length);

// An RRULE, with the latest that an occurrence may start.
struct Repeat {
  Recurrence recurrence;
  LocalTime last;
  WallTime until = WallTime::max();
};

// What becomes of an event's occurrences, from one of them on.
struct Shape {
  Duration shift{};  // on the event's clocks
  Length length{};
  bool cancelled = false;
};

struct Event {
  // Whether the occurrence that would start then was left out, moved or cancelled.
  bool drops(LocalTime start, WallTime moment) const;

  std::string name;
  Clock clock;
  std::map<LocalTime, Shape> shapes;  // by unshifted start; the first is from LocalTime::min()
  std::vector<Span> listed;
  std::vector<Repeat> repeats;
  std::set<WallTime> dropped_times;
  std::set<Day> dropped_days;
};

class Timeline {
 public:
  // The steps that a day's plan may take for this repeat.
  static int64_t cost(const Repeat& repeat, Length length);

  void add(Event event) { events_.push_back(std::move(event)); }
  // Null if there is none. Keeps a plan of the day last asked about, so it is for one thread.
  const Event* at(WallTime moment) const;

 private:
  struct Entry {
    Span span;
    size_t event;
  };

  void plan(std::chrono::sys_days day) const;

  std::vector<Event> events_;
  mutable std::optional<std::chrono::sys_days> planned_day_;
  mutable std::vector<Entry> plan_;  // starts and ends both rise
};

}  // namespace belfry::schedule
