#pragma once

#include <map>
#include <set>

#include "engine/runs/firing.hpp"

namespace belfry {

// The firings of each alarm instance. It keeps an `on_clear` action behind the earlier steps that
// have work on the same device.
class AlarmOrder {
 public:
  explicit AlarmOrder(Timers& timers) : unparker_(timers, this, Calls<&AlarmOrder::unpark>()) {}

  // These ignore a firing that is no alarm's.
  void add(Firing& firing);
  void remove(const Firing& firing);
  // It has moved on, and so may no longer hold up an `on_clear`.
  void moved_on(const Firing& firing);

  bool must_wait(const Firing& firing, const std::string& device);
  void park(const Firing& firing, const std::string& device);
  // Oldest first.
  std::vector<Firing*> firings_of(std::string_view instance, Mode mode) const;

 private:
  // A step never takes on more work, so the search for the oldest with any goes on where it ended.
  struct Lane {
    uint64_t search_from = 0;
    std::set<uint64_t> parked;
  };
  using Name = std::pair<std::string, Mode>;
  struct Instance {
    std::map<uint64_t, Firing*> firings;
    std::map<std::string, Lane> lanes;  // by device

    uint64_t oldest_step_on(const std::string& device);
  };

  static Name name_of(const Firing& firing);
  Instance* instance_of(const Firing& firing);
  void unpark();

  std::map<Name, Instance> instances_;
  std::set<Name> to_unpark_;
  Timer unparker_;
};

}  // namespace belfry
