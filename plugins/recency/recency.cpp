// The stock recency methods: a run leaves a mark, which suppresses the rule for as long as it
// lasts.
#include <belfry/plugin.hpp>

namespace belfry {
namespace {

class None {
 public:
  explicit None(const StageSetup& /*setup*/) {}

  static std::vector<Verdict> verdicts() { return {Verdict::pass}; }
  static Judgement judge(const StageEvent& /*event*/, const SlotState* /*mark*/) { return {}; }
};

// One mark for the rule.
class Single {
 public:
  explicit Single(const StageSetup& setup)
      : zone_(setup.zone),
        period_(duration(setup.options["period"])),
        until_(duration(setup.options["until"])),
        resets_(!setup.options["reset"].is_null()),
        when_marked_(setup.options["extend"].boolean() ? Verdict::skip : Verdict::stop) {
    if (!period_ && !until_ && !resets_) {
      setup.problems.add({}, "this recency needs `period`, `until` or `reset`, to end its mark");
    }
  }

  std::vector<Verdict> verdicts() const { return {Verdict::pass, when_marked_}; }

  static std::optional<std::string_view> slot(const StageEvent& /*event*/) { return ""; }

  Judgement judge(const StageEvent& event, const SlotState* mark) const {
    if (mark == nullptr) return {.state = true};
    return {.verdict = when_marked_, .reason = event.wants_reason() ? reason(event, *mark) : ""};
  }

  Expiry expires(const SlotState& mark) const {
    Expiry expiry;
    if (period_) expiry.steady = mark.steady + *period_;
    if (until_) expiry.wall = zone_.next(*until_, mark.wall);
    return expiry;
  }

  static std::optional<std::string> clears(std::string_view /*trigger*/, const StageEvent& event) {
    return key_slot(event);
  }

 protected:
  // The slash keeps a key apart from a signal of the same spelling.
  static std::optional<std::string> key_slot(const StageEvent& event) {
    const auto key = event.prepared("key");
    return key ? std::optional("/" + std::string(*key)) : std::nullopt;
  }

 private:
  static std::optional<Duration> duration(const Value& option) {
    return option.is_null() ? std::nullopt : std::optional(Duration(option.integer()));
  }

  std::string reason(const StageEvent& event, const SlotState& mark) const {
    const Expiry expiry = expires(mark);
    Duration left = Duration::max();
    if (period_) left = expiry.steady - event.steady();
    if (until_) left = std::min(left, expiry.wall - event.wall());
    std::string text = "it ran " + describe(event.steady() - mark.steady) + " ago, and may again ";
    if (left == Duration::max()) return text + "after its reset";
    return text + "in " + describe(left) + (resets_ ? " or after its reset" : "");
  }

  Zone zone_;
  std::optional<Duration> period_;
  std::optional<Duration> until_;
  bool resets_;
  Verdict when_marked_;
};

// One mark for each key, or else for each incoming signal name.
class PerDevice : private Single {
 public:
  using Single::clears, Single::expires, Single::judge, Single::verdicts;
  explicit PerDevice(const StageSetup& setup) : Single(setup) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the SDK finds methods by name
  static std::optional<std::string> slot(const StageEvent& event) {
    if (auto key = key_slot(event)) return key;
    return std::string(event.incoming_signal());
  }
};

std::vector<Option> mark_options(std::vector<Option> more = {}) {
  more.insert(more.begin(),
              {option::duration("period", "How long a mark lasts"),
               option::time_of_day("until", "The local time of day at which a mark ends"),
               option::trigger("reset", "An event that clears marks"),
               option::boolean("extend", "Hand a suppressed event on to the rules below")
                   .by_default(false)});
  return more;
}

}  // namespace

BELFRY_PLUGIN("recency", "1.0", StageType<None>(BELFRY_RECENCY, "none", "The rule always runs"),
              StageType<Single>(BELFRY_RECENCY, "single", "One mark for the rule", mark_options()),
              StageType<PerDevice>(
                  BELFRY_RECENCY, "device", "One mark for each incoming signal name, or each key",
                  mark_options({option::key("key", "Captures or fields that tell devices apart")})))

}  // namespace belfry
