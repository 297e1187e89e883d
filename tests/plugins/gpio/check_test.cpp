// What belfry says about a gpio device on a machine that has no such chip.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// What follows starts on line 3.
constexpr const char* device = "[device.io]\ntype = 'gpio'\n";

void expect_refused(const std::string& rest, int line, const std::string& cause) {
  const Result result = check_pack(device + rest);
  EXPECT_EQ(result.status, 1) << rest;
  EXPECT_THAT(result.out + result.err,
              AllOf(HasSubstr(fmt::format("site.toml:{}:", line)), HasSubstr(cause)));
}

std::string rule(const std::string& action) {
  return "[[rule]]\nid = 'r'\non = 'go'\ndo = [{ " + action + " }]\n";
}

TEST(GpioCheck, NeedsNoChip) {
  for (const std::string& rest : std::vector<std::string>{
           "outputs = { horn = { line = 27 }, beacon = { line = 0 } }",
           "chip = '/no/such/chip'\ninputs.a = { line = 40, bias = 'pull-up', debounce = '0s' }",
           "outputs.horn.line = 1\n" + rule("action = 'io.pulse', output = '{x}', for = '1s'")}) {
    const Result result = check_pack(device + rest);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }
}

TEST(GpioCheck, RefusesWrongLines) {
  expect_refused("inputs.a.line = 4\noutputs.b.line = 4", 4, "line 4 is already used by `a`");
  expect_refused("inputs.a.line = 4\ninputs.b.line = 4", 4, "line 4 is already used");
  expect_refused("outputs.a.line = 28", 3, "a Pi's header has no line 28");
  expect_refused("outputs.a.line = -1", 3, "line");
  expect_refused("chip = 'x'\noutputs.a.line = 4294967297", 4, "line");
  expect_refused("outputs.a = { initial = true }", 3, "line");
}

TEST(GpioCheck, RefusesWrongSettings) {
  expect_refused("chip = ''", 3, "`chip` is empty");
  expect_refused("inputs.'a/' = { line = 1 }", 3, "empty");
  expect_refused("inputs.a = { line = 1, bias = 'sideways' }", 3, "pull-up");
  expect_refused("inputs.a = { line = 1, debounce = '2m' }", 3, "debounce");
  expect_refused("outputs.a = { line = 1, debounce = '1s' }", 3, "debounce");
}

TEST(GpioCheck, RefusesTooManyLines) {
  std::string lines = "chip = 'x'\n";
  for (int i = 0; i < 256; ++i) lines += fmt::format("inputs.in{0}.line = {0}\n", i);
  EXPECT_EQ(check_pack(device + lines).status, 0);
  expect_refused(lines + "outputs.a.line = 256", 1, "at most 256 lines");
}

TEST(GpioCheck, RefusesActionsOnWhatIsNoOutput) {
  const std::string lines = "inputs.panic.line = 1\noutputs.horn.line = 2\n";
  expect_refused(lines + rule("action = 'io.set', output = 'panic', value = true"), 8,
                 "there is no output `panic`; this device has horn");
  expect_refused(lines + rule("action = 'io.pulse', output = 'hron', for = '1s'"), 8,
                 "there is no output `hron`");
}

TEST(GpioRun, AMissingChipLeavesTheSiteRunning) {
  const LiveSite site(std::string(device) + "chip = '/no/such/chip'\noutputs.horn.line = 1");
  EXPECT_TRUE(eventually([&] {
    return site.status()["devices"]["io"]["reason"] ==
           "cannot open /no/such/chip: No such file or directory";
  })) << site.status();
}

}  // namespace
}  // namespace belfry::test
