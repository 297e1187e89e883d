// Gathers neighbouring points into as few requests as will do.
#pragma once

#include <span>

#include "point.hpp"

namespace belfry::modbus {

struct BlockLimits {
  int registers = 125;
  int bits = 2000;
  int gap = 0;  // addresses that no point names, between two that are read together
};

// What one request reads. No value is ever torn between two.
struct Block {
  Span span;
  std::span<const Point> points;
};

// Sorts points as `plan_blocks` wants them.
void sort_by_address(std::vector<Point>& points);

std::vector<Block> plan_blocks(std::span<const Point> points, const BlockLimits& limits);

// Two blocks with the same points between them; or none, if all its points lie in one place.
std::vector<Block> halves_of(const Block& block);

}  // namespace belfry::modbus
