#include <fmt/format.h>
#include <gmock/gmock.h>

#include "plugins/mqtt/mosquitto.hpp"
#include "support/live_site.hpp"
#include "support/network.hpp"

namespace belfry::test {
namespace {

using testing::HasSubstr;

class Demo {
 public:
  explicit Demo(int port) : port_(port) {}
  Demo(const Demo&) = delete;
  ~Demo() { call("stop"); }

  // Through a pipe, which ends only if nothing that stays behind holds it open.
  Result call(const std::string& argument) const {
    return run({"env", "PATH=/usr/bin:/bin", std::string("BUILD=") + BUILD_FOLDER,
                "DEMO_FOLDER=" + folder_.path(), "DEMO_PORT=" + std::to_string(port_),
                "DEMO_CONSOLE_PORT=" + std::to_string(console_port), "bash", "-o", "pipefail", "-c",
                R"("$0" "$1" 2>&1 | cat)", std::string(SOURCE_FOLDER) + "/tools/demo", argument});
  }

  int console_port = free_port();

 private:
  Folder folder_;
  int port_;
};

void expect_whole_story(const Result& result, int port) {
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(result.out, HasSubstr("  out/chime Ding dong\n"
                                    "  out/pager Amara to room 1\n"
                                    "  out/pager Jonas to room 2\n"
                                    "  out/pager Amara to room 1\n"
                                    "  out/pager The back door was opened\n"
                                    "  out/siren ON\n"
                                    "  out/siren OFF\n\n"));
  EXPECT_THAT(result.out, HasSubstr("suppressed"));
  EXPECT_THAT(result.out, HasSubstr("mosquitto_pub -p " + std::to_string(port)));
  EXPECT_THAT(result.out, HasSubstr("tools/demo stop"));
  EXPECT_TRUE(listening(port));
}

void expect_console(const Result& result, int port) {
  const std::string before = fmt::format("{} as nurse or manager, with the password ", port);
  ASSERT_THAT(result.out, HasSubstr(before));
  const Value sign_in =
      Value::object({{"name", "nurse"},
                     {"password", result.out.substr(result.out.find(before) + before.size(), 16)}});
  EXPECT_THAT(run({"curl", "-s", "--noproxy", "*", "--json", to_json(sign_in),
                   fmt::format("http://127.0.0.1:{}/api/sign-in", port)})
                  .out,
              HasSubstr("Lockdown"));
}

TEST(Demo, PlaysTwiceBesideAnotherBrokerAndStops) {
  const Mosquitto other;
  const Demo demo(other.port());
  const int port = other.port() + 1;
  expect_whole_story(demo.call("--no-build"), port);
  const Result again = demo.call("--no-build");
  expect_whole_story(again, port);
  expect_console(again, demo.console_port);
  EXPECT_EQ(demo.call("stop").status, 0);
  EXPECT_FALSE(listening(port));
  EXPECT_TRUE(listening(other.port()));
}

TEST(Demo, ItsPackPassesItsOwnTests) {
  const Result result = run(belfry_command({"test", SOURCE_FOLDER "/rules/demo"}));
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace belfry::test
