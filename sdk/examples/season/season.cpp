// A precondition: met in some months of the year, by the site's clocks.
#include <belfry/plugin.hpp>

using namespace belfry;

struct Season {
  explicit Season(const StageSetup& setup) : zone(setup.zone), months(setup.options["months"]) {}

  Judgement judge(const StageEvent& event, const SlotState* /*state*/) const {
    const auto today = std::chrono::floor<std::chrono::days>(zone.to_local(event.wall()));
    const Value month = unsigned{std::chrono::year_month_day(today).month()};
    if (std::ranges::count(months.items(), month) != 0) return {Verdict::pass};
    return {Verdict::skip, "month " + to_text(month) + " is out of season"};
  }

  Zone zone;
  Value months;
};

BELFRY_PLUGIN(
    "season", "1.0",
    StageType<Season>(BELFRY_PRECONDITION, "season", "Met in some months",
                      {option::integer("months", "1 is January").between(1, 12).list().required()}))
