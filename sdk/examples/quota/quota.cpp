// A recency method: at most `runs` runs in any `period`. Its state is the times of the last runs.
#include <belfry/plugin.hpp>

using namespace belfry;

struct Quota {
  explicit Quota(const StageSetup& setup)
      : runs(static_cast<size_t>(setup.options["runs"].integer())),
        period(setup.options["period"].integer()) {}

  // One count for the whole rule.
  static std::optional<std::string_view> slot(const StageEvent& /*event*/) { return ""; }

  Judgement judge(const StageEvent& event, const SlotState* state) const {
    Value recent = Value::list();
    for (const Value& time : (state != nullptr ? state->value : Value::null()).items()) {
      if (event.steady() - Duration(time.integer()) < period) recent.push(time);
    }
    if (recent.size() >= runs) return {Verdict::stop, "its runs are used up for now"};
    recent.push(event.steady().count());
    return {.state = recent};
  }

  Expiry expires(const SlotState& state) const { return {.steady = state.steady + period}; }

  size_t runs;
  Duration period;
};

BELFRY_PLUGIN("quota", "1.0",
              StageType<Quota>(BELFRY_RECENCY, "quota", "At most so many runs in a period",
                               {option::integer("runs", "How many").between(1, 1000).required(),
                                option::duration("period", "In how long").required()}))
