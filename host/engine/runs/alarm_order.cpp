#include "engine/runs/alarm_order.hpp"

namespace belfry {

AlarmOrder::Name AlarmOrder::name_of(const Firing& firing) {
  return {firing.purpose.instance.string(), firing.scope.mode};
}

AlarmOrder::Instance* AlarmOrder::instance_of(const Firing& firing) {
  return firing.purpose.instance.is_null() ? nullptr : find_in(instances_, name_of(firing));
}

void AlarmOrder::add(Firing& firing) {
  if (firing.purpose.instance.is_null()) return;
  instances_[name_of(firing)].firings[firing.id()] = &firing;
}

void AlarmOrder::remove(const Firing& firing) {
  Instance* instance = instance_of(firing);
  if (instance == nullptr) return;
  instance->firings.erase(firing.id());
  for (auto& [device, lane] : instance->lanes) lane.parked.erase(firing.id());
  if (instance->firings.empty()) instances_.erase(name_of(firing));
}

void AlarmOrder::moved_on(const Firing& firing) {
  const Instance* instance = instance_of(firing);
  if (instance == nullptr || firing.purpose.kind != Purpose::Kind::ordinary) return;
  if (std::ranges::all_of(instance->lanes, [](auto& it) { return it.second.parked.empty(); }))
    return;
  to_unpark_.insert(name_of(firing));
  if (!unparker_.armed()) unparker_.set_after(0ms);
}

uint64_t AlarmOrder::Instance::oldest_step_on(const std::string& device) {
  uint64_t& from = lanes[device].search_from;
  const auto has_work = [&](const Run& run) { return run.has_work_on(device); };
  for (auto it = firings.lower_bound(from); it != firings.end(); ++it) {
    const Firing& step = *it->second;
    from = it->first;
    if (step.purpose.kind == Purpose::Kind::ordinary && std::ranges::any_of(step.runs, has_work)) {
      return from;
    }
  }
  return UINT64_MAX;
}

bool AlarmOrder::must_wait(const Firing& firing, const std::string& device) {
  if (firing.purpose.kind != Purpose::Kind::on_clear) return false;
  Instance* instance = instance_of(firing);
  return instance != nullptr && instance->oldest_step_on(device) < firing.id();
}

void AlarmOrder::park(const Firing& firing, const std::string& device) {
  if (Instance* instance = instance_of(firing)) instance->lanes[device].parked.insert(firing.id());
}

std::vector<Firing*> AlarmOrder::firings_of(std::string_view instance, Mode mode) const {
  std::vector<Firing*> all;
  if (const Instance* found = find_in(instances_, Name(instance, mode))) {
    for (const auto& [id, firing] : found->firings) all.push_back(firing);
  }
  return all;
}

void AlarmOrder::unpark() {
  for (const Name& name : std::exchange(to_unpark_, {})) {
    Instance* instance = find_in(instances_, name);
    if (instance == nullptr) continue;
    std::map<uint64_t, Firing*> free;
    for (auto& [device, lane] : instance->lanes) {
      const auto held = lane.parked.lower_bound(instance->oldest_step_on(device));
      for (auto it = lane.parked.begin(); it != held; it = lane.parked.erase(it))
        free[*it] = instance->firings.at(*it);
    }
    for (const auto& [id, firing] : free) {
      for (Run& run : firing->runs) {
        for (Job& job : run.jobs) job.unpark();
      }
    }
  }
}

}  // namespace belfry
