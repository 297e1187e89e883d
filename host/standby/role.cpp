#include "standby/role.hpp"

namespace belfry::standby {
namespace {

using namespace std::chrono_literals;

// Longer than keepalived takes to choose, from its start or from a check that passes.
constexpr Duration election = 5s;
// Longer than a site takes to stop.
constexpr Duration hand_over = 8s;

}  // namespace

void Role::see(const Sight& sight, Duration now) {
  sight_ = sight;
  just_restarted_ &= !sight.linked;
  has_caught_up_ |= sight.caught_up;
  const bool guided = sight.watched && sight.on_network;
  behind_.see(!sight.caught_up, now);
  alone_.see(!sight.linked, now);
  unguided_.see(!sight.linked && !guided, now);
  passed_over_.see(guided && !sight.holds_address, now);
  elected_.see(sight.elected(), now);
  nobody_elected_.see(sight.linked && !sight.elected() && !sight.other_elected, now);
}

bool Role::fit() const {
  if (sight_.standing_aside) return false;
  return sight_.running || sight_.holds_address ||
         alone_.for_at_least(just_restarted_ ? 1s : wait_) ||
         (has_caught_up_ && !behind_.for_at_least(wait_));
}

// A keepalived that works, and leaves this host without the address, hears the other one.
bool Role::should_run() const {
  if (sight_.standing_aside) return false;
  if (sight_.linked) return should_run_linked();
  if (sight_.elected()) return true;
  return sight_.running ? !passed_over_.for_at_least(election) : unguided_.for_at_least(wait_);
}

bool Role::should_run_linked() const {
  const bool handed_over = !sight_.other_running && !sight_.other_ahead;
  if (sight_.elected()) return sight_.running || handed_over || elected_.for_at_least(hand_over);
  if (sight_.other_elected) return false;
  // Without keepalived the site stays where it is, or else goes by the order in the pack.
  if (sight_.running)
    return sight_.is_first || !sight_.other_running || !nobody_elected_.for_at_least(election);
  return handed_over && nobody_elected_.for_at_least(sight_.is_first ? election : 2 * election);
}

}  // namespace belfry::standby
