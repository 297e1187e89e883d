#pragma once

#include <cstdlib>
#include <string>

namespace belfry::test {

// How often a trial goes round: BELFRY_ROUNDS, or else the quick share.
inline unsigned rounds(unsigned quick) {
  const char* chosen = std::getenv("BELFRY_ROUNDS");
  return chosen != nullptr ? static_cast<unsigned>(std::stoul(chosen)) : quick;
}

}  // namespace belfry::test
