#include "recurrence.hpp"

#include <algorithm>
#include <array>

namespace belfry::schedule {
namespace {

using namespace std::chrono;

// The least length of a period.
Duration unit_of(Frequency frequency) {
  constexpr std::array<Duration, 7> units = {1s, 1min, 1h, days(1), days(7), days(28), days(365)};
  return units.at(static_cast<size_t>(frequency));
}

int64_t floor_divide(int64_t number, int64_t by) {
  return (number / by) - (number % by < 0 ? 1 : 0);
}

// Whether `wanted` means item `index`, from 0, of `count`.
bool is_position(int wanted, int64_t index, int64_t count) {
  return wanted == index + 1 || wanted == index - count;
}

bool allows_position(const std::vector<int>& wanted, int64_t index, int64_t count) {
  return wanted.empty() ||
         std::ranges::any_of(wanted, [&](int it) { return is_position(it, index, count); });
}

bool allows(const std::vector<int>& wanted, int64_t value) {
  return wanted.empty() || std::ranges::count(wanted, value) != 0;
}

// Where a day stands in its month or year.
struct Place {
  int64_t index;
  int64_t count;
};

Place in_year(Day day) {
  const year whole = year_month_day(day).year();
  return {(day - Day(whole / January / 1)).count(), whole.is_leap() ? 366 : 365};
}

Place in_month(const year_month_day& date) {
  return {unsigned{date.day()} - 1, unsigned{(date.year() / date.month() / last).day()}};
}

void default_to(std::vector<int>& list, int64_t value) {
  if (list.empty()) list = {static_cast<int>(value)};
}

}  // namespace

Recurrence::Recurrence(Pattern pattern, LocalTime start)
    : pattern_(std::move(pattern)), start_(start) {
  fill_in_from_start();
  const std::vector<int> none = {0};
  const Frequency frequency = pattern_.frequency;
  for (const int hour : frequency > Frequency::hourly ? pattern_.hours : none) {
    for (const int minute : frequency > Frequency::minutely ? pattern_.minutes : none) {
      for (const int second : frequency > Frequency::secondly ? pattern_.seconds : none)
        offsets_.emplace_back(hours(hour) + minutes(minute) + seconds(second));
    }
  }
}

// What a rule leaves unsaid is as at its start.
void Recurrence::fill_in_from_start() {
  const Day day = floor<days>(start_);
  const year_month_day date(day);
  const hh_mm_ss time(start_ - day);
  const Frequency frequency = pattern_.frequency;
  if (frequency > Frequency::hourly) default_to(pattern_.hours, time.hours().count());
  if (frequency > Frequency::minutely) default_to(pattern_.minutes, time.minutes().count());
  if (frequency > Frequency::secondly) default_to(pattern_.seconds, time.seconds().count());
  if (!pattern_.weekdays.empty() || !pattern_.month_days.empty() || !pattern_.year_days.empty())
    return;
  if (frequency == Frequency::weekly || !pattern_.weeks.empty()) {
    pattern_.weekdays = {{weekday(day)}};
  } else if (frequency >= Frequency::monthly) {
    default_to(pattern_.month_days, unsigned{date.day()});
    if (frequency == Frequency::yearly) default_to(pattern_.months, unsigned{date.month()});
  }
}

int64_t Recurrence::period_of(LocalTime time) const {
  if (pattern_.frequency < Frequency::monthly)
    return floor_divide((time - start_of(0)).count(), unit_of(pattern_.frequency).count());
  const year_month_day date(floor<days>(time));
  const int64_t number = int{date.year()};
  if (pattern_.frequency == Frequency::yearly) return number;
  return (number * 12) + unsigned{date.month()} - 1;
}

LocalTime Recurrence::start_of(int64_t period) const {
  switch (pattern_.frequency) {
    case Frequency::yearly:
      return Day(year(static_cast<int>(period)) / January / 1);
    case Frequency::monthly:
      return Day((year(0) / January + months(period)) / 1);
    case Frequency::weekly:
      return Day() + (pattern_.week_start - weekday(Day())) + weeks(period);
    default:
      return LocalTime(period * unit_of(pattern_.frequency));
  }
}

// A week belongs to the year that has its fourth day.
bool Recurrence::picks_week(Day day) const {
  const Place fourth = in_year(day - (weekday(day) - pattern_.week_start) + days(3));
  const int64_t index = fourth.index / 7;
  return allows_position(pattern_.weeks, index, index + ((fourth.count - fourth.index + 6) / 7));
}

bool Recurrence::picks_day(Day day) const {
  const auto is_this_day = [&](const Pattern::Weekday& wanted) {
    if (wanted.day != weekday(day)) return false;
    if (wanted.position == 0) return true;
    const bool of_year = pattern_.frequency == Frequency::yearly && pattern_.months.empty();
    const auto [index, count] = of_year ? in_year(day) : in_month(year_month_day(day));
    return is_position(wanted.position, index / 7, (index / 7) + ((count - index + 6) / 7));
  };
  if (!pattern_.weekdays.empty() && std::ranges::none_of(pattern_.weekdays, is_this_day))
    return false;
  const auto has = [](const std::vector<int>& wanted, Place place) {
    return allows_position(wanted, place.index, place.count);
  };
  return (pattern_.month_days.empty() || has(pattern_.month_days, in_month(year_month_day(day)))) &&
         (pattern_.year_days.empty() || has(pattern_.year_days, in_year(day))) &&
         (pattern_.weeks.empty() || picks_week(day));
}

bool Recurrence::picks_time(Duration time) const {
  const Frequency frequency = pattern_.frequency;
  return allows(pattern_.hours, time / 1h) &&
         (frequency > Frequency::minutely || allows(pattern_.minutes, time / 1min % 60)) &&
         (frequency > Frequency::secondly || allows(pattern_.seconds, time / 1s % 60));
}

void Recurrence::pick(LocalTime first, LocalTime last, Budget& budget,
                      std::vector<LocalTime>& picked) const {
  picked.clear();
  for (Day day = floor<days>(first); day <= last; day += days(1), --budget.steps) {
    if (!pattern_.months.empty()) {
      const year_month_day date(day);
      if (!allows(pattern_.months, unsigned{date.month()})) {
        day = Day(date.year() / date.month() / std::chrono::last);
        continue;
      }
    }
    if (!picks_day(day)) continue;
    if (pattern_.frequency >= Frequency::daily) {
      picked.emplace_back(day);
    } else if (picks_time(first - day)) {
      picked.push_back(first);
    }
  }
}

std::vector<LocalTime> Recurrence::at_positions(const std::vector<LocalTime>& picked) const {
  std::vector<LocalTime> times;
  const size_t count = picked.size() * offsets_.size();
  for (const int position : pattern_.positions) {
    const auto distance = static_cast<size_t>(std::abs(position));
    if (distance > count) continue;
    const size_t index = position > 0 ? distance - 1 : count - distance;
    times.push_back(picked[index / offsets_.size()] + offsets_[index % offsets_.size()]);
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

void Recurrence::each(LocalTime from, LocalTime to, Budget& budget,
                      const std::function<bool(LocalTime)>& visit) const {
  from = std::max(from, start_ + 1ms);
  const auto offer = [&](LocalTime time) {
    return --budget.steps >= 0 && time <= to && (time < from || visit(time));
  };
  const int64_t interval = pattern_.interval;
  const int64_t origin = period_of(start_);
  const int64_t final_period = period_of(to);
  std::vector<LocalTime> picked;
  for (int64_t period = origin + ((period_of(from) - origin + interval - 1) / interval * interval);
       period <= final_period && budget.steps >= 0; period += interval) {
    const LocalTime first = start_of(period);
    const LocalTime last = start_of(period + 1) - 1ms;
    if (!pattern_.positions.empty()) {
      pick(first, last, budget, picked);
      budget.steps -= std::ssize(pattern_.positions);
      if (!std::ranges::all_of(at_positions(picked), offer)) return;
      continue;
    }
    pick(std::max<LocalTime>(first, floor<days>(from)), std::min(last, to), budget, picked);
    for (const LocalTime base : picked) {
      if (!std::ranges::all_of(offsets_, [&](Duration it) { return offer(base + it); })) return;
    }
  }
}

int64_t Recurrence::times_in(Duration stretch) const {
  const Duration step = pattern_.frequency < Frequency::daily
                            ? unit_of(pattern_.frequency) * pattern_.interval
                            : days(1);
  return (stretch + step - 1ms) / step *
         std::max(std::ssize(offsets_), std::ssize(pattern_.positions));
}

int64_t Recurrence::overhead() const {
  return pattern_.positions.empty() ? 0 : unit_of(pattern_.frequency) / days(1);
}

}  // namespace belfry::schedule
