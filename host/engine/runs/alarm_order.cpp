#include "engine/runs/alarm_order.hpp"

namespace belfry {

AlarmOrder::Instance* AlarmOrder::instance_of(const Firing& firing) {
  const Value& name = firing.purpose.instance;
  return name.is_null() ? nullptr : find_in(instances_, name.text());
}

void AlarmOrder::add(Firing& firing) {
  if (firing.purpose.instance.is_null()) return;
  instances_[firing.purpose.instance.string()].firings[firing.id()] = &firing;
}

void AlarmOrder::remove(const Firing& firing) {
  Instance* instance = instance_of(firing);
  if (instance == nullptr) return;
  instance->firings.erase(firing.id());
  for (auto& [name, lane] : instance->lanes) lane.parked.erase(firing.id());
  if (instance->firings.empty()) instances_.erase(firing.purpose.instance.string());
}

void AlarmOrder::moved_on(const Firing& firing) {
  const Instance* instance = instance_of(firing);
  if (instance == nullptr || firing.purpose.kind != Purpose::Kind::ordinary) return;
  if (std::ranges::all_of(instance->lanes, [](auto& it) { return it.second.parked.empty(); }))
    return;
  to_unpark_.insert(firing.purpose.instance.string());
  if (!unparker_.armed()) unparker_.set_after(0ms);
}

uint64_t AlarmOrder::Instance::oldest_step_in(const LaneName& name) {
  uint64_t& from = lanes[name].search_from;
  const auto has_work = [&](const Run& run) { return run.has_work_on(name.second); };
  for (auto it = firings.lower_bound(from); it != firings.end(); ++it) {
    const Firing& step = *it->second;
    from = it->first;
    if (step.purpose.kind == Purpose::Kind::ordinary && step.scope.mode == name.first &&
        std::ranges::any_of(step.runs, has_work)) {
      return from;
    }
  }
  return UINT64_MAX;
}

bool AlarmOrder::must_wait(const Firing& firing, const std::string& device) {
  if (firing.purpose.kind != Purpose::Kind::on_clear) return false;
  Instance* instance = instance_of(firing);
  return instance != nullptr && instance->oldest_step_in({firing.scope.mode, device}) < firing.id();
}

void AlarmOrder::park(const Firing& firing, const std::string& device) {
  if (Instance* instance = instance_of(firing))
    instance->lanes[{firing.scope.mode, device}].parked.insert(firing.id());
}

std::vector<Firing*> AlarmOrder::firings_of(std::string_view instance) const {
  std::vector<Firing*> all;
  if (const Instance* found = find_in(instances_, instance)) {
    for (const auto& [id, firing] : found->firings) all.push_back(firing);
  }
  return all;
}

void AlarmOrder::unpark() {
  for (const std::string& name : std::exchange(to_unpark_, {})) {
    Instance* instance = find_in(instances_, name);
    if (instance == nullptr) continue;
    std::map<uint64_t, Firing*> free;
    for (auto& [lane_name, lane] : instance->lanes) {
      const auto held = lane.parked.lower_bound(instance->oldest_step_in(lane_name));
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
