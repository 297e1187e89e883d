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
                "DEMO_FOLDER=" + folder_.path(), "DEMO_PORT=" + std::to_string(port_), "bash", "-o",
                "pipefail", "-c", R"("$0" "$1" 2>&1 | cat)",
                std::string(SOURCE_FOLDER) + "/tools/demo", argument});
  }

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

TEST(Demo, PlaysTwiceBesideAnotherBrokerAndStops) {
  const Mosquitto other;
  const Demo demo(other.port());
  const int port = other.port() + 1;
  expect_whole_story(demo.call("--no-build"), port);
  expect_whole_story(demo.call("--no-build"), port);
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
