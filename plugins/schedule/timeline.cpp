#include "timeline.hpp"

#include <algorithm>

namespace belfry::schedule {
namespace {

using std::chrono::days;
using std::chrono::floor;

// No zone's clocks are further than this from UTC.
constexpr days widest_offset(1);

// Visits the occurrences that may touch a day.
void each_span(const Event& event, std::chrono::sys_days day, const auto& visit) {
  for (const Span& span : event.listed) visit(span);
  const Day midnight(day.time_since_epoch());
  for (auto next = event.shapes.begin(); next != event.shapes.end();) {
    const LocalTime first = next->first;
    const Shape& shape = (next++)->second;
    if (shape.cancelled) continue;
    const LocalTime unshifted = midnight - shape.shift;
    const LocalTime from =
        std::max(first, unshifted - widest_offset - shape.length.days - shape.length.exact);
    LocalTime to = unshifted + days(1) + widest_offset;
    if (next != event.shapes.end()) to = std::min(to, next->first - Duration(1));
    for (const Repeat& repeat : event.repeats) {
      const LocalTime last = std::min(to, repeat.last);
      if (last < from) continue;
      Budget checked_at_load;
      repeat.recurrence.each(from, last, checked_at_load, [&](LocalTime start) {
        const WallTime moment = event.clock(start);
        if (moment <= repeat.until && !event.drops(start, moment))
          visit(span_from(event.clock, start + shape.shift, shape.length));
        return true;
      });
    }
  }
}

}  // namespace

Span span_from(const Clock& clock, LocalTime start, Length length) {
  const WallTime moment = clock(start);
  return {moment, (length.days == days(0) ? moment : clock(start + length.days)) + length.exact};
}

bool Event::drops(LocalTime start, WallTime moment) const {
  return dropped_times.contains(moment) || dropped_days.contains(floor<days>(start));
}

int64_t Timeline::cost(const Repeat& repeat, Length length) {
  const Duration stretch = length.days + length.exact + days(1) + (2 * widest_offset);
  return repeat.recurrence.times_in(stretch) + repeat.recurrence.overhead();
}

void Timeline::plan(std::chrono::sys_days day) const {
  std::vector<Entry> entries;
  for (size_t i = 0; i < events_.size(); ++i) {
    each_span(events_[i], day, [&](const Span& span) {
      if (span.end > day && span.start < day + days(1)) entries.push_back({span, i});
    });
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.span.start; });
  plan_.clear();
  for (const Entry& entry : entries) {
    if (plan_.empty() || entry.span.end > plan_.back().span.end) plan_.push_back(entry);
  }
  planned_day_ = day;
}

const Event* Timeline::at(WallTime moment) const {
  if (planned_day_ != floor<days>(moment)) plan(floor<days>(moment));
  const auto found =
      std::ranges::upper_bound(plan_, moment, {}, [](const Entry& it) { return it.span.end; });
  return found != plan_.end() && found->span.start <= moment ? &events_[found->event] : nullptr;
}

}  // namespace belfry::schedule
