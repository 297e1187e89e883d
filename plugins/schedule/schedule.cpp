// The `schedule` precondition: a daily window, on some days and dates.
#include <fmt/format.h>

#include <array>

#include <belfry/plugin.hpp>

#include "listing.hpp"

namespace belfry::schedule {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::floor;

std::string clock_text(Duration time) {
  const std::chrono::hh_mm_ss clock(time);
  const std::string text =
      fmt::format("{:02}:{:02}", clock.hours().count(), clock.minutes().count());
  return clock.seconds() == 0s ? text : fmt::format("{}:{:02}", text, clock.seconds().count());
}

unsigned days_since_monday(Day day) { return std::chrono::weekday(day).iso_encoding() - 1; }

std::string day_text(Day day) {
  constexpr std::array names = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                "Friday", "Saturday", "Sunday"};
  return fmt::format("{} {}", names[days_since_monday(day)], spell(day));
}

std::string match_text(const Listing::Match& match) {
  if (match.event.empty() || !is_utf8(match.event)) return std::string(match.entry);
  return fmt::format("{} in {}", to_json(match.event), match.entry);
}

class Schedule {
 public:
  explicit Schedule(const StageSetup& setup)
      : zone_(setup.zone),
        days_(setup.options["days"].integer()),
        from_(setup.options["from"].integer()),
        to_(setup.options["to"].integer()),
        except_(setup, "except"),
        outside_(setup.options["outside"].boolean()) {
    const Value& only = setup.options["only"];
    if (only.is_null()) return;
    if (only.items().empty())
      setup.problems.add({"only"}, "`only` is empty; list some dates, or leave it out");
    only_.emplace(setup, "only");
  }

  Judgement judge(const StageEvent& event, const SlotState* /*state*/) const {
    const LocalTime now = zone_.to_local(event.wall());
    const Finding finding = examine(now, event.wall());
    if ((finding == Finding::within) != outside_) return {};
    return {.verdict = Verdict::skip,
            .reason = event.wants_reason() ? reason(finding, event.wall()) : ""};
  }

 private:
  enum class Finding : uint8_t { within, wrong_time, wrong_day, not_listed, excepted };

  static Duration time_of_day(LocalTime now) { return now - floor<days>(now); }

  // The day on which the window around `now` started.
  Day day_of(LocalTime now) const {
    return floor<days>(now) - days(from_ > to_ && time_of_day(now) < to_ ? 1 : 0);
  }

  bool in_window(Duration time) const {
    return from_ < to_ ? from_ <= time && time < to_ : from_ <= time || time < to_;
  }

  Finding examine(LocalTime now, WallTime moment) const {
    if (!in_window(time_of_day(now))) return Finding::wrong_time;
    const Day day = day_of(now);
    if (((days_ >> days_since_monday(day)) & 1) == 0) return Finding::wrong_day;
    if (only_ && !only_->find(day, moment)) return Finding::not_listed;
    return except_.find(day, moment) ? Finding::excepted : Finding::within;
  }

  std::string reason(Finding finding, WallTime moment) const {
    const LocalTime now = zone_.to_local(moment);
    const Day today = floor<days>(now);
    std::string text = fmt::format("it is {} on {}", clock_text(time_of_day(now)), day_text(today));
    if (day_of(now) != today) text += ", in the window of " + day_text(day_of(now));
    switch (finding) {
      case Finding::wrong_time:
        return fmt::format("{}, outside {} to {}", text, clock_text(from_), clock_text(to_));
      case Finding::wrong_day:
        return text + ", which is not among `days`";
      case Finding::not_listed:
        return text + ", which `only` does not cover";
      case Finding::excepted:
        return text + ", which `except` covers with " +
               match_text(*except_.find(day_of(now), moment));
      default:
        return text + ", within the schedule, and `outside` is true";
    }
  }

  Zone zone_;
  int64_t days_;
  Duration from_;
  Duration to_;
  std::optional<Listing> only_;
  Listing except_;
  bool outside_;
};

}  // namespace

BELFRY_PLUGIN(
    "schedule", "1.0",
    StageType<Schedule>(
        BELFRY_PRECONDITION, "schedule", "Met at some times of day, on some days and dates",
        {option::days("days", "The days on which the window opens").by_default("mon-sun"),
         option::time_of_day("from", "When the window opens").by_default("00:00"),
         option::time_of_day("to", "When it closes").by_default("00:00"),
         option::text("only", "Dates, ranges and .ics files to keep to").list(),
         option::text("except", "Dates, ranges and .ics files to leave out").list(),
         option::boolean("outside", "Be met at all other times instead").by_default(false)}))

}  // namespace belfry::schedule
