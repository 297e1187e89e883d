#include "block.hpp"

#include <tuple>

namespace belfry::modbus {
namespace {

auto place_of(const Point& point) {
  return std::tuple(point.span.table, point.span.address, point.span.count);
}

Block block_of(std::span<const Point> points) {
  Span span = points.front().span;
  for (const Point& point : points) {
    span.count = std::max(span.count, point.span.end() - span.address);
  }
  return {span, points};
}

bool can_join(const Span& block, const Span& next, const BlockLimits& limits) {
  return next.table == block.table && next.address <= block.end() + limits.gap &&
         next.end() - block.address <= (block.of_bits() ? limits.bits : limits.registers);
}

}  // namespace

void sort_by_address(std::vector<Point>& points) { std::ranges::sort(points, {}, place_of); }

std::vector<Block> plan_blocks(std::span<const Point> points, const BlockLimits& limits) {
  std::vector<Block> blocks;
  for (const Point& point : points) {
    if (blocks.empty() || !can_join(blocks.back().span, point.span, limits)) {
      blocks.push_back({point.span, {&point, 1}});
      continue;
    }
    Block& last = blocks.back();
    last.span.count = std::max(last.span.count, point.span.end() - last.span.address);
    last.points = {last.points.data(), last.points.size() + 1};
  }
  return blocks;
}

std::vector<Block> halves_of(const Block& block) {
  const auto points = block.points;
  const auto middle =
      std::ranges::equal_range(points, place_of(points[points.size() / 2]), {}, place_of);
  const auto cut = middle.begin() == points.begin() ? middle.end() : middle.begin();
  if (cut == points.end()) return {};
  return {block_of({points.begin(), cut}), block_of({cut, points.end()})};
}

}  // namespace belfry::modbus
