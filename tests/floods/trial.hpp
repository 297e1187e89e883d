// What these tests share. `full-run` sets BELFRY_FULL_RUN, which makes some of them far larger.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "floods/gauges.hpp"
#include "peers/peer.hpp"
#include "support/network.hpp"

namespace belfry::test {

using namespace testing;

#ifdef SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

inline bool is_full_run() { return std::getenv("BELFRY_FULL_RUN") != nullptr; }

inline std::string peer_script(const std::string& name) {
  return TEST_FOLDER "/../plugins/" + name;
}

}  // namespace belfry::test
