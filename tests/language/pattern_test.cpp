#include <gtest/gtest.h>

#include "language/pattern_index.hpp"
#include "support/dice.hpp"

namespace belfry::test {
namespace {

Pattern random_pattern(Dice& dice) {
  std::string source;
  for (size_t i = 0, count = 1 + dice.below(3); i < count; ++i) {
    std::string segment = dice.pick({"a", "b", "ab", "*", "{}", "a{}", "{}b", "a{}b", "*a"});
    if (const size_t open = segment.find('{'); open != std::string::npos)
      segment.insert(open + 1, "n" + std::to_string(i));
    source += (i == 0 ? "" : "/") + segment;
  }
  return Pattern(dice.one_in(4) ? source + "/**" : source);
}

std::string random_signal(Dice& dice) {
  std::string signal;
  for (size_t i = 0, count = 1 + dice.below(4); i < count; ++i) {
    signal += (i == 0 ? "" : "/") + dice.pick({"a", "b", "ab", "axb", "abb", "*a", "*", ""});
  }
  return signal;
}

TEST(Pattern, TheIndexFindsJustThoseThatMatch) {
  Dice dice(4);
  std::vector<Pattern> patterns;
  PatternIndex index;
  for (uint32_t id = 0; id < 300; ++id) index.add(patterns.emplace_back(random_pattern(dice)), id);
  size_t found_in_all = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const std::string signal = random_signal(dice);
    std::vector<uint32_t> matching;
    for (uint32_t id = 0; id < patterns.size(); ++id) {
      if (patterns[id].matches(signal)) matching.push_back(id);
    }
    std::vector<uint32_t> found;
    index.find(signal, found);
    ASSERT_EQ(found, matching) << signal;
    found_in_all += found.size();
  }
  EXPECT_GT(found_in_all, 5000U);
}

TEST(Pattern, AnEscapedValueMatchesOnlyItself) {
  const std::array values{"*", "**", "a*", "\x01", "\x01*", "\x01\x01", "a", ""};
  for (const std::string value : values) {
    const Pattern pattern = Pattern::of_wildcards("*/" + Pattern::escape(value));
    for (const std::string other : values) EXPECT_EQ(pattern.matches("x/" + other), other == value);
  }
}

TEST(Pattern, OneThatCoversAnotherMatchesAllItsSignals) {
  Dice dice(5);
  int covered = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Pattern wide = random_pattern(dice);
    const Pattern narrow = random_pattern(dice);
    if (!wide.covers(narrow)) continue;
    ++covered;
    for (int i = 0; i < 100; ++i) {
      const std::string signal = random_signal(dice);
      ASSERT_TRUE(!narrow.matches(signal) || wide.matches(signal))
          << wide.source() << " " << narrow.source() << " " << signal;
    }
  }
  EXPECT_GT(covered, 50);
}

}  // namespace
}  // namespace belfry::test
