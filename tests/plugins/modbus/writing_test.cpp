#include <fmt/format.h>

#include <csignal>

#include "plant.hpp"

namespace belfry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_P(OnEveryLine, SetsCoilsRegistersAndBitsAndReadsThemBack) {
  start(R"(pump = { coil = 2 }
           target = { holding = 3, type = "int16", scale = 0.1, deadband = 50 }
           total = { holding = 4, type = "uint32", unit = 2 }
           flag = { holding = 7, bit = 3, unit = 2 })",
        patient);
  ASSERT_TRUE(becomes("flag", false));
  plant.order("put 2 holding 7 32769");
  EXPECT_EQ(set("pump", "on"), "done");
  EXPECT_EQ(set("target", "-21.5"), "done");
  EXPECT_EQ(set("total", "65538"), "done");
  EXPECT_EQ(set("flag", "true"), "done");
  EXPECT_TRUE(becomes("pump", true));
  EXPECT_TRUE(becomes("target", -21.5));
  EXPECT_EQ(set("flag", "false"), "done");
  EXPECT_THAT(plant.printed("1 coil"), ElementsAre("1 coil 2 = 1"));
  EXPECT_THAT(plant.printed("1 holding"), ElementsAre("1 holding 3 = 65321"));
  EXPECT_THAT(plant.printed("2 holding"),
              ElementsAre("2 holding 4 = 1", "2 holding 5 = 2", "2 holding 7 = 32777",
                          "2 holding 7 = 32769"));
}

TEST_F(Modbus, SendsNothingThatDoesNotFit) {
  start("speed = { holding = 0 }\nflow = { input = 0 }", patient);
  EXPECT_THAT(set("speed", "65536"), HasSubstr("65536 does not fit `speed`"));
  EXPECT_THAT(set("speed", "fast"), HasSubstr("takes a number"));
  EXPECT_THAT(set("flow", "1"), HasSubstr("is an input"));
  EXPECT_THAT(set("sped", "1"), HasSubstr("no point `sped`"));
  EXPECT_THAT(plant.printed("1 holding"), IsEmpty());
}

TEST_F(Modbus, FailsAWriteThatIsRefusedOrDoesNotStick) {
  start("speed = { holding = 0, type = 'int32' }\nlost = { coil = 9000 }", patient);
  plant.order("fault 1 stuck");
  EXPECT_THAT(set("speed", "7"), HasSubstr("`speed` was set to 7, but reads back as 0"));
  EXPECT_THAT(set("lost", "true"), HasSubstr("illegal address 9000"));
}

TEST_F(Modbus, NoticesAnOutputThatFallsBackAfterItsWrite) {
  start("pump = { coil = 0 }", "poll = '1s'");
  ASSERT_TRUE(becomes("pump", false));
  ASSERT_EQ(set("pump", "true"), "done");
  plant.order("put 1 coil 0 0");
  EXPECT_TRUE(becomes("pump", false));
}

TEST_F(Modbus, WritesToUnitsThatLackSingleWritesOrReading) {
  plant.order("fault 1 exception 1 5 6");
  start("reset = { coil = 0, read = false }\nspeed = { holding = 0, read = false }", patient);
  EXPECT_EQ(set("reset", "true"), "done");
  EXPECT_EQ(set("speed", "7"), "done");
  EXPECT_THAT(plant.printed(), ElementsAre("1 5 0 1", "1 15 0 1", "1 coil 0 = 1", "1 6 0 1",
                                           "1 16 0 1", "1 holding 0 = 7"));
}

TEST_F(Modbus, WritesAheadOfTheRestOfAPoll) {
  std::string points = "pump = { coil = 0 }\n";
  std::string delays = "fault 1 delays";
  for (int i = 0; i < 200; ++i) {
    points += fmt::format("p{0} = {{ holding = {1} }}\n", i, i * 2);
    delays += " 150";
  }
  plant.order(delays);
  start(points, patient);
  ASSERT_TRUE(becomes("pump", false));
  EXPECT_EQ(set("pump", "true"), "done");
  EXPECT_LT(plant.printed("1 3 ").size(), 200);
}

TEST_F(Modbus, GivesUpAWriteThatTheHostCancels) {
  start(R"(pump = { coil = 0 }
           [device.plant.defaults]
           timeout = "1s")",
        patient);
  ASSERT_TRUE(becomes("pump", false));
  plant.order("fault 1 silent");
  EXPECT_THAT(set("pump", "true"), HasSubstr("timed out"));
  EXPECT_THAT(set("pump", "false"), HasSubstr("timed out"));
  EXPECT_TRUE(eventually([&] { return site->status()["devices"]["plant"]["under_way"] == 0; }));
  EXPECT_EQ(site->status()["devices"]["plant"]["restarts"], 0);
  EXPECT_EQ(plant.printed("1 5 ").size(), 1);
}

TEST_F(Modbus, RetriesAWriteUntilItsUnitIsBack) {
  plant.order("fault 2 silent");
  start(R"(level = { holding = 0 }
           pump = { coil = 0, unit = 2 }
           [[rule]]
           id = "go"
           on = "go"
           do = [{ action = "plant.set", output = "pump", value = true }])",
        "timeout = '200ms'");
  ASSERT_TRUE(becomes("level", 0));
  site->emit("go");
  ASSERT_TRUE(eventually([&] { return site->errors().find("at coil 0") != std::string::npos; }));
  plant.order("mend 2");
  EXPECT_TRUE(is_printed("2 coil 0 = 1"));
}

TEST_F(Modbus, KeepsAPulseForALostUnitUntilItIsBack) {
  plant.order("fault 2 silent");
  start(R"(level = { holding = 0 }
           door = { coil = 0, unit = 2 }
           [[rule]]
           id = "go"
           on = "go"
           do = [{ action = "plant.pulse", output = "door", for = "1s", expires = "5m" }])",
        "poll = '10ms'\ntimeout = '500ms'");
  ASSERT_TRUE(is_printed("2 1 ", 2));
  ASSERT_TRUE(is_asked_again("1 ", 40));
  site->emit("go");
  ASSERT_TRUE(eventually([&] { return site->errors().find("at coil 0") != std::string::npos; }));
  EXPECT_THAT(plant.printed("2 5 "), IsEmpty());
  plant.order("mend 2");
  EXPECT_TRUE(is_printed("2 coil 0 = 1"));
}

class Pulse : public OnEveryLine {
 protected:
  void expect_it_ends_after(const std::function<void()>& upset) {
    start("door = { coil = 0 }", "poll = '20ms'");
    ASSERT_TRUE(becomes("door", false));
    site->emit("pulse", {"output=door", "length=2s"});
    ASSERT_TRUE(is_printed("1 coil 0 = 1"));
    upset();
    EXPECT_TRUE(is_printed("1 coil 0 = 0"));
    EXPECT_TRUE(becomes("door", false));
    EXPECT_EQ(plant.printed("1 coil 0 = 1").size(), 1);
  }
};

TEST_P(Pulse, EndsThoughBelfryIsKilled) {
  expect_it_ends_after([&] {
    site->kill();
    site->start();
  });
}

TEST_P(Pulse, EndsThoughItsPluginIsKilled) {
  expect_it_ends_after([&] { kill(site->pid_of("plant"), SIGKILL); });
}

TEST_P(Pulse, EndsThoughTheLineIsDownWhenItIsDue) {
  expect_it_ends_after([&] {
    plant.cut_cable();
    EXPECT_TRUE(eventually([&] {
      return site->errors().find("plant.set") != std::string::npos ||
             !plant.printed("1 coil 0 = 0").empty();
    }));
    plant.mend_cable();
  });
}

INSTANTIATE_TEST_SUITE_P(, Pulse, testing::Values("tcp", "rtu"));

}  // namespace
}  // namespace belfry::test
