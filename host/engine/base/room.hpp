// Limits on what events may make the engine keep.
#pragma once

#include <algorithm>

#include <belfry/value.hpp>

namespace belfry {

// Takes about as many bytes from `room` as the value uses. False if that is too many.
inline bool fits(const Value& value, int levels, int64_t& room) {
  room -= std::ssize(value.text()) + int64_t{sizeof value};
  const auto inside = [&](const Value& it) { return fits(it, levels - 1, room); };
  const auto member = [&](const Member& it) { return inside(it.name) && inside(it.value); };
  return levels >= 0 && room >= 0 && std::ranges::all_of(value.items(), inside) &&
         std::ranges::all_of(value.members(), member);
}

// Whether one more may join `count` runs, instances or points, of which there may be `most`. There
// is a KiB for each, so large ones get fewer places.
inline bool has_room(size_t count, size_t most, const Value& name, const Value& content) {
  if (count >= most) return false;
  if (count < 16) return true;
  const size_t kibibytes = std::clamp<size_t>(most, 100'000, size_t{1} << 40U);
  auto room = static_cast<int64_t>(kibibytes * 1024 / (count + 1)) - std::ssize(name.text());
  return fits(content, INT32_MAX, room);
}

}  // namespace belfry
