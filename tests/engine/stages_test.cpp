// Stages that are not the stock ones.
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

void expect_passes(const std::string& pack) {
  const Folder folder;
  const Result result = run(belfry_command({"test", folder.write("site.toml", pack)}));
  EXPECT_THAT(result.out, testing::EndsWith("1 passed, 0 failed\n")) << result.err;
}

TEST(Stages, OneThatThrowsIsNotMetAsAPreconditionAndPassesAsRecency) {
  expect_passes(R"(
rule = [
  { id = "guarded", on = "a", require = "moody", do = { action = "log", text = "" } },
  { id = "limited", on = "a", recency = "moody_recency", do = { action = "log", text = "" } },
]
[[test]]
steps = [{ signal = "a", fields = { fail = true }, expect = [
  { rule = "guarded", error = "rule guarded failed: it is in a mood" },
  { rule = "limited", error = "rule limited failed: it is in a mood" },
  { rule = "limited", action = "log" },
] }]
)");
}

TEST(Stages, TheHostKeepsTheirStateAndTakesBackOnlyTheFailedWrite) {
  expect_passes(R"(
device.p.type = "puppet"
rule = [{ id = "r", on = "a", recency = "twice", do = { action = "p.act" } }]
[[test]]
steps = [
  { signal = "a", expect = [{ rule = "r" }] },
  { device = "p", answer = "failed" },
  { signal = "a", expect = [{ rule = "r" }, { error = true }] },
  { restart = "1d" },
  { device = "p", answer = "done" },
  { signal = "a", expect = [{ rule = "r" }] },
  { signal = "a", expect = [] },
]
)");
}

}  // namespace
}  // namespace belfry::test
