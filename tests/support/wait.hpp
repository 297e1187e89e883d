#pragma once

#include <chrono>
#include <thread>

namespace belfry::test {

using namespace std::chrono_literals;

// Whether `condition` comes true. The patience is generous, as tests share a slow machine.
template <class Condition>
bool eventually(const Condition& condition, std::chrono::seconds patience = 30s) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto pause = 5ms; !condition(); pause = std::min(pause * 2, 200ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace belfry::test
