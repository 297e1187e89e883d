#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace belfry::test {

// Tries a RapidCheck property from a fixed seed. RC_PARAMS in the environment overrides that.
template <class Property>
void check_property(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace belfry::test
