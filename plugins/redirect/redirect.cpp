// Renames an event for the rest of its rule list.
#include <belfry/plugin.hpp>

namespace belfry {
namespace {

class Redirect {
 public:
  explicit Redirect(const StageSetup& /*setup*/) {}

  static std::vector<Verdict> verdicts() { return {Verdict::redirect}; }

  static Judgement judge(const StageEvent& event, const SlotState* /*state*/) {
    const std::string name(event.prepared("to").value_or(""));
    return {.verdict = Verdict::redirect, .reason = "renamed to " + name, .signal = name};
  }
};

}  // namespace

BELFRY_PLUGIN("redirect", "1.0",
              StageType<Redirect>(BELFRY_PRECONDITION, "redirect",
                                  "Renames the event for the rest of this rule list",
                                  {option::text_template("to", "The new signal name").required()}))

}  // namespace belfry
