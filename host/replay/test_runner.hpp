#pragma once

#include <set>

#include "replay/simulator.hpp"

namespace belfry {

struct TestResult {
  std::vector<std::string> differences;  // each starts with its place; none if it passed
  std::set<std::string> rules_that_ran;
};

// Runs one [[test]] on a fresh engine.
TestResult run_test(const Pack& pack, const TestSpec& test, Catalog& catalog);

}  // namespace belfry
