// A reload, or a restart with no downtime, at any quiet step changes no output.
#include <gtest/gtest.h>

#include <cstdlib>

#include "random_site.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

unsigned seeds() {
  const char* chosen = std::getenv("BELFRY_SEEDS");
  return chosen != nullptr ? static_cast<unsigned>(std::stoul(chosen)) : 30;
}

std::string replay(const Folder& folder, const std::string& steps) {
  const Result result =
      run(belfry_command({"replay", folder.path("site.toml"), folder.write("steps.jsonl", steps)}));
  EXPECT_EQ(result.status, 0) << result.err;
  return result.out;
}

// Even seeds have the interruption after every step, and odd ones let changes gather between.
void expect_no_difference(const std::string& interruption, bool restartable) {
  size_t lines = 0;
  for (unsigned seed = 1; seed <= seeds(); ++seed) {
    Dice dice(seed);
    const Folder folder;
    const std::string pack = random_pack(dice);
    folder.write("site.toml", pack);
    std::string plain;
    std::string interrupted;
    for (const std::string& step : random_timeline(dice, 80, restartable)) {
      plain += step + '\n';
      interrupted += step + '\n';
      if (seed % 2 == 0 || dice.one_in(5)) interrupted += interruption + '\n';
    }
    const std::string expected = replay(folder, plain);
    const std::string actual = replay(folder, interrupted);
    const auto expected_lines = split(expected, '\n');
    const auto actual_lines = split(actual, '\n');
    const auto [one, other] = std::ranges::mismatch(expected_lines, actual_lines);
    ASSERT_TRUE(expected == actual) << "seed " << seed << ": expected\n"
                                    << *one << "\nbut got\n"
                                    << *other << "\n"
                                    << pack << plain;
    lines += expected_lines.size();
  }
  EXPECT_GT(lines, 100 * seeds()) << "the timelines should keep the packs busy";
}

TEST(Continuity, ARestartChangesNothing) { expect_no_difference(R"({"restart":"0s"})", true); }

TEST(Continuity, AReloadChangesNothing) {
  expect_no_difference(R"({"reload":"site.toml"})", false);
}

}  // namespace
}  // namespace belfry::test
