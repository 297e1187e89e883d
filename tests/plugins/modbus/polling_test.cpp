#include <fmt/format.h>

#include <set>

#include "plant.hpp"

namespace belfry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::string many(const char* table, int count, int step = 1, const char* more = "") {
  std::string points;
  for (int i = 0; i < count; ++i) {
    points += fmt::format("{0}{1} = {{ {0} = {1}{2} }}\n", table, i * step, more);
  }
  return points;
}

std::set<std::string> distinct(const std::vector<std::string>& lines) {
  return {lines.begin(), lines.end()};
}

TEST_P(OnEveryLine, ReadsEveryTableOfSeveralUnits) {
  plant.order("put 1 holding 100 68");
  plant.order("put 1 holding 7 8");
  plant.order("put 1 input 30 2 1");
  plant.order("put 1 discrete 4 1");
  plant.order("put 2 coil 65535 1");
  start(R"(flow = { holding = 100, type = "int16", scale = 0.1 }
           energy = { input = 30, type = "uint32", order = "cdab" }
           tripped = { discrete = 4 }
           alarm = { holding = 7, bit = 3 }
           calm = { holding = 7, bit = 2 }
           pump = { coil = 65535, unit = 2 }
           [[rule]]
           id = "tell"
           on = "plant/flow"
           initial = true
           do = [{ action = "log", text = "Flow is {value}" }])");
  EXPECT_TRUE(becomes("pump", true));
  EXPECT_TRUE(becomes("energy", 65538));
  EXPECT_TRUE(becomes("tripped", true));
  EXPECT_TRUE(becomes("alarm", true));
  EXPECT_TRUE(becomes("calm", false));
  plant.order("put 1 holding 100 65533");
  EXPECT_TRUE(eventually([&] { return site->logged().size() == 2; }));
  EXPECT_THAT(site->logged(), ElementsAre("Flow is 6.8", "Flow is -0.3"));
}

TEST_F(Modbus, ReadsAndWritesEveryTypeInEveryOrder) {
  struct Sample {
    const char* type;
    const char* value;
    std::vector<uint16_t> abcd;
  };
  const std::vector<Sample> samples{
      {"uint16", "65244", {0xFEDC}},
      {"int16", "-292", {0xFEDC}},
      {"uint32", "4275878552", {0xFEDC, 0xBA98}},
      {"int32", "-19088744", {0xFEDC, 0xBA98}},
      {"uint64", "81985529216486895", {0x0123, 0x4567, 0x89AB, 0xCDEF}},
      {"int64", "-81985529216486895", {0xFEDC, 0xBA98, 0x7654, 0x3211}},
      {"float32", "123.456", {0x42F6, 0xE979}},
      {"float64", "3.141592653589793", {0x4009, 0x21FB, 0x5444, 0x2D18}}};
  std::string points;
  std::string writes;
  std::string registers;
  Value words;
  Value wanted;
  for (const auto& [type, value, abcd] : samples) {
    for (const std::string order : {"abcd", "cdab", "badc", "dcba"}) {
      const auto place = fmt::format("= {}, type = '{}', order = '{}'", words.size(), type, order);
      points += fmt::format("in_{0}{1} = {{ input {2} }}\n{0}{1} = {{ holding {2} }}\n", type,
                            order, place);
      writes += fmt::format("{{ action = 'plant.set', output = '{}{}', value = {} }},", type, order,
                            value);
      wanted.set(fmt::format("plant/in_{}{}", type, order), json(value));
      auto laid = abcd;
      if (order == "cdab" || order == "dcba") std::ranges::reverse(laid);
      for (const uint16_t word : laid) {
        words.push(order == "badc" || order == "dcba" ? std::rotl(word, 8) : word);
        registers += " " + to_json(words.items().back());
      }
    }
  }
  plant.order("put 1 input 0" + registers);
  start(points + "[[rule]]\nid = 'all'\non = 'belfry/started'\ndo = [" + writes + "]");
  ASSERT_TRUE(becomes("in_float64dcba", 3.141592653589793));
  ASSERT_TRUE(becomes("float64dcba", 3.141592653589793));
  const Value found = site->status()["points"];
  for (const auto& [name, value] : wanted.members()) {
    EXPECT_EQ(found[name.text()]["value"], value) << name;
  }
  EXPECT_EQ(plant.order(fmt::format("get 1 holding 0 {}", words.size())), words);
}

TEST_F(Modbus, AgreesWithMbpollOnWordOrder) {
  const auto mbpoll = [&](Command command) {
    command.insert(command.begin(), {"mbpoll", "-0", "-p", plant.server_place()});
    ASSERT_EQ(run(command).status, 0);
  };
  mbpoll({"-t4:int", "-r0", "127.0.0.1", "70000"});
  mbpoll({"-t4:float", "-B", "-r2", "127.0.0.1", "21.3"});
  start(R"(low_first = { holding = 0, type = "int32", order = "cdab" }
           high_first = { holding = 2, type = "float32" })");
  EXPECT_TRUE(becomes("low_first", 70000));
  EXPECT_TRUE(becomes("high_first", 21.3));
  plant.order("put 1 holding 2 32704 0");  // NaN
  EXPECT_TRUE(becomes("high_first", nullptr));
}

TEST_F(Modbus, ReadsNeighboursInFewRequestsAndTearsNoValue) {
  start(many("holding", 1000) + many("input", 63, 2, ", type = 'int32'") + many("coil", 2001),
        patient);
  ASSERT_TRUE(becomes("input124", 0));
  EXPECT_EQ(plant.printed("1 3 ").size(), 8);
  EXPECT_THAT(plant.printed("1 4 "), ElementsAre("1 4 0 124", "1 4 124 2"));
  EXPECT_THAT(plant.printed("1 1 "), ElementsAre("1 1 0 2000", "1 1 2000 1"));
}

TEST_F(Modbus, ReadsAddressesThatNoPointNamesOnlyWhenAllowed) {
  start(many("holding", 3, 2) + many("input", 3, 3),
        std::string(steady) + "\nmax_gap = 1\nmax_registers = 4");
  ASSERT_TRUE(becomes("input6", 0));
  EXPECT_THAT(distinct(plant.printed()),
              UnorderedElementsAre("1 3 0 3", "1 3 4 1", "1 4 0 1", "1 4 3 1", "1 4 6 1"));
}

TEST_P(OnEveryLine, SplitsABlockThatIsRefusedAndJoinsItAgain) {
  plant.order("fault 1 holes 5");
  start(many("holding", 16) + "typo = { holding = 40101 }");
  const std::string typo =
      "illegal address 40101: addresses count from 0, so try holding = 100 (`typo`)";
  ASSERT_TRUE(
      trouble_becomes(1, "illegal address 5: addresses count from 0 (`holding5`); " + typo));
  const Value points = site->status()["points"];
  for (int i = 0; i < 16; ++i) {
    EXPECT_EQ(points[fmt::format("plant/holding{}", i)]["value"], i == 5 ? Value() : 0) << i;
  }
  ASSERT_TRUE(is_asked_again("1 3 8 8", 3));
  EXPECT_EQ(plant.printed("1 3 0 16").size(), 1);

  plant.order("mend 1");
  EXPECT_TRUE(becomes("holding5", 0));
  EXPECT_TRUE(is_asked_again("1 3 0 16", 3));
  EXPECT_TRUE(trouble_becomes(1, typo));
}

TEST_F(Modbus, SpreadsItsTriesAtAUnitThatRefusesEverything) {
  plant.order("fault 1 exception 4");
  start(many("holding", 200) + "other = { holding = 0, unit = 2 }");
  ASSERT_TRUE(becomes("other", 0));
  EXPECT_NE(site->status()["points"].find("plant/holding199"), nullptr);
  ASSERT_TRUE(is_printed("1 3 8 1", 2));
  ASSERT_TRUE(is_asked_again("2 ", 2));
  EXPECT_EQ(plant.printed("1 3 199 1").size(), 1);
}

TEST_F(Modbus, FindsTheSizeThatAUnitTakes) {
  plant.order("fault 1 most 16");
  start(many("holding", 64));
  EXPECT_TRUE(becomes("holding63", 0));
  EXPECT_TRUE(is_asked_again("1 3 48 16", 2));
  EXPECT_TRUE(trouble_becomes(1, ""));
}

TEST_F(Modbus, HoldsAValueWithinItsDeadband) {
  plant.order("put 1 holding 0 68");
  start("flow = { holding = 0, scale = 0.1, deadband = 0.2 }\nraw = { holding = 0 }");
  ASSERT_TRUE(becomes("flow", 6.8));
  for (const int raw : {69, 70, 66, 71, 69, 68}) {
    plant.order(fmt::format("put 1 holding 0 {}", raw));
    ASSERT_TRUE(becomes("raw", raw));
  }
  EXPECT_TRUE(eventually([&] { return changes("raw").size() == 6; }));
  EXPECT_THAT(changes("flow"), ElementsAre(7.1, 6.8));
}

TEST_F(Modbus, ReportsAnUnchangedValueAsASignOfLife) {
  start(R"(level = { holding = 0, deadband = 5 }
           [[alarm]]
           id = "quiet"
           raise = { on = "plant/level", silent = "3s" })");
  ASSERT_TRUE(becomes("level", 0));
  plant.order("put 1 holding 0 3");
  // Only a new report makes a point younger.
  const auto age = [&] { return site->status()["points"]["plant/level"]["age_ms"].integer(); };
  for (int i = 0; i < 3; ++i) {
    int64_t last = -1;
    ASSERT_TRUE(eventually([&] {
      const int64_t before = std::exchange(last, age());
      return last < before;
    }));
  }
  EXPECT_EQ(site->point("plant/level"), 0);
  EXPECT_THAT(changes("level"), IsEmpty());

  const size_t raised = site->events("alarm/raised/quiet").size();
  plant.cut_cable();
  EXPECT_TRUE(eventually([&] { return site->events("alarm/raised/quiet").size() > raised; }));
}

TEST_F(Modbus, TakesAFirstReadingForAStateAndNotAChange) {
  plant.order("put 1 discrete 0 1");
  plant.order("put 2 discrete 0 1");
  plant.order("fault 2 exception 11");
  start(R"(early = { discrete = 0 }
           late = { discrete = 0, unit = 2 }
           [[rule]]
           id = "change"
           on = "plant/*"
           do = [{ action = "log", text = "{signal} {value}" }])",
        hasty);
  ASSERT_TRUE(trouble_becomes(2, "no answer, says the gateway"));
  plant.order("mend 2");
  ASSERT_TRUE(becomes("late", true));
  plant.order("put 1 discrete 0 0");
  ASSERT_TRUE(eventually([&] { return !site->logged().empty(); }));
  EXPECT_THAT(site->logged(), ElementsAre("plant/early false"));
}

}  // namespace
}  // namespace belfry::test
