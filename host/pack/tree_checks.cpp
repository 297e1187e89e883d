// What can be told of a situation's tree without running it.
#include "pack/sections.hpp"

namespace belfry {
namespace {

using Kind = NodeSpec::Kind;

// Longer than any sum of durations, and short enough to add to.
constexpr Duration never = Duration::max() / 4;

class Tree {
 public:
  Tree(const SituationSpec& situation, bool key_is_captured)
      : situation_(situation), key_is_captured_(key_is_captured) {}

  // Whether a new instance could pick an event up here.
  bool picks_up_at_start(size_t index) const {
    const NodeSpec& node = situation_.nodes[index];
    if (node.gate && picks_up_at_start(*node.gate)) return true;
    if (node.kind == Kind::negation || (node.gate && !may_start_active(*node.gate))) return false;
    if (node.kind == Kind::count && node.at_least == 0 && !node.at_most) return false;
    for (const size_t child : node.children) {
      if (picks_up_at_start(child)) return true;
      if (node.kind == Kind::sequence && !may_start_active(child)) return false;
    }
    return std::ranges::any_of(node.trigger.on,
                               [&](const Pattern& it) { return has_whole_key(it); });
  }

  // The least time from arming until it can be active.
  Duration soonest(size_t index) const {
    const NodeSpec& node = situation_.nodes[index];
    Duration time = node.kind == Kind::after ? node.time : 0ms;
    if (node.kind == Kind::any) time = never;
    for (const size_t child : node.children) {
      const Duration theirs = soonest(child);
      if (node.kind == Kind::any) time = std::min(time, theirs);
      if (node.kind == Kind::all) time = std::max(time, theirs);
      if (node.kind == Kind::sequence) time = std::min(time + theirs, never);
    }
    if (node.gate) time = std::max(time, soonest(*node.gate));
    time += node.sustain;
    return time >= node.within.value_or(never) ? never : time;
  }

 private:
  bool has_whole_key(const Pattern& pattern) const {
    const auto captures = pattern.capture_names();
    return !key_is_captured_ || std::ranges::all_of(situation_.key.names, [&](const auto& name) {
      return std::ranges::count(captures, name) != 0;
    });
  }

  bool may_start_active(size_t index) const {
    const NodeSpec& node = situation_.nodes[index];
    const auto child_may = [&](size_t child) { return may_start_active(child); };
    if (node.sustain > 0ms || (node.gate && !may_start_active(*node.gate))) return false;
    switch (node.kind) {
      case Kind::on:
        return false;
      case Kind::count:
        return node.at_least == 0;
      case Kind::after:
        return node.time == 0ms;
      case Kind::at:
        return node.date.has_value();
      case Kind::any:
        return std::ranges::any_of(node.children, child_may);
      case Kind::all:
      case Kind::sequence:
        return std::ranges::all_of(node.children, child_may);
      default:
        return true;
    }
  }

  const SituationSpec& situation_;
  bool key_is_captured_;
};

}  // namespace

bool can_start(const SituationSpec& situation, bool key_is_captured) {
  return Tree(situation, key_is_captured).picks_up_at_start(0);
}

bool can_turn_active(const SituationSpec& situation) {
  return Tree(situation, false).soonest(0) < never;
}

}  // namespace belfry
