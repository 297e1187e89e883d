// The host's queues, and what it hands to devices.
#include "puppet_site.hpp"

namespace belfry::test {
namespace {

constexpr const char* pages = R"(
device.p.type = "puppet"
rule = [
  { id = "low", on = "low", priority = "low", do = { action = "p.play", zone = "{zone ?? 'hall'}", text = "{text}" } },
  { id = "normal", on = "normal", do = { action = "p.play", zone = "hall", text = "{text}" } },
  { id = "urgent", on = "urgent", priority = "emergency", do = { action = "p.play", zone = "hall", text = "{text}" } },
  { id = "brief", on = "brief", do = { action = "p.play", zone = "hall", text = "late", expires = "50ms" } },
  { id = "finish", on = "finish", do = { action = "p.act", how = "finish" } },
])";

void finish_until(const LiveSite& site, size_t plays) {
  for (size_t count = site.events("p/play").size(); count < plays; ++count) {
    site.emit("finish");
    ASSERT_TRUE(reaches(site, "p/play", count + 1));
  }
}

TEST(Dispatch, GoesByPriorityThenAgeAndWhatWasCutIsDoneAgain) {
  LiveSite site(pages);
  site.emit("normal", {"text=first"});
  ASSERT_TRUE(reaches(site, "p/play", 1));
  site.emit("low", {"text=last"});
  site.emit("normal", {"text=second"});
  site.emit("urgent", {"text=urgent"});
  ASSERT_TRUE(reaches(site, "p/play", 2));
  finish_until(site, 5);
  EXPECT_THAT(fields_of(site, "p/play", "text"),
              ElementsAre("first", "urgent", "first", "second", "last"));
  EXPECT_EQ(site.errors(), "");
}

TEST(Dispatch, SubjectsGoSideBySideAndAnythingLiveCutsIntoADrill) {
  LiveSite site(pages);
  site.emit("urgent", {"text=drill", "--mode", "drill"});
  site.emit("low", {"text=beside", "zone=yard"});
  ASSERT_TRUE(reaches(site, "p/play", 2));
  site.emit("low", {"text=real"});
  ASSERT_TRUE(reaches(site, "p/play", 3));
  EXPECT_THAT(fields_of(site, "p/play", "text"), ElementsAre("drill", "beside", "real"));
}

TEST(Dispatch, AnActionExpiresInTheQueue) {
  LiveSite site(pages);
  site.emit("normal", {"text=long"});
  ASSERT_TRUE(reaches(site, "p/play", 1));
  site.emit("brief");
  EXPECT_TRUE(journals(site, "p.play expired after 50ms"));
  EXPECT_EQ(site.status()["devices"]["p"]["queued"], 0);
}

TEST(Dispatch, ParametersFromEventsAreConvertedOrFailInWords) {
  LiveSite site(R"(device.p.type = "puppet"
    rule = [{ id = "r", on = "go", do = { action = "p.act", count = "{count}", to = "{to}" } }])");
  site.emit("go", {R"(count=" 12")", "to=[201]"});
  site.emit("go", {"count=many"});
  ASSERT_TRUE(journals(site, "p.act failed: `count` must be a number, not text"));
  ASSERT_TRUE(reaches(site, "p/act", 1));
  const Value fields = site.events("p/act").at(0)["fields"];
  EXPECT_EQ(fields["count"], 12);
  EXPECT_EQ(fields["to"], "201");
}

TEST(Dispatch, ABlockingOperationIsNoHangAndATimeoutCountsFromTheStart) {
  LiveSite site(R"(device.s.type = "sleeper"
    rule = [{ id = "r", on = "go", do = [
      { action = "s.sleep", for = "8s", background = true },
      { action = "s.sleep", for = "1ms", timeout = "5s" },
    ] }])");
  site.emit("go");
  ASSERT_TRUE(eventually([&] { return site.journal("done").size() == 2; }));
  EXPECT_EQ(site.errors(), "");
}

TEST(Dispatch, APartThatRecoversBringsRetriesForward) {
  LiveSite site(R"(device.p.type = "puppet"
    rule = [{ id = "r", on = "go", do = { action = "p.act", how = "{how}", retry = ["1h"] } }])");
  site.emit("go", {"how=break"});
  site.emit("go", {"how=retry"});
  ASSERT_TRUE(journals(site, "did not get through"));
  EXPECT_THAT(site.command({"status"}).out, HasSubstr("unit 3: no answer"));
  site.emit("go", {"how=mend"});
  ASSERT_TRUE(reaches(site, "p/act", 4));
  EXPECT_THAT(fields_of(site, "p/act", "how"), ElementsAre("break", "retry", "mend", "retry"));
  ASSERT_TRUE(eventually([&] { return site.status()["devices"]["p"]["under_way"] == 0; }));
  EXPECT_EQ(site.status()["counts"]["runs"], 1) << "it still has the retry that was written";
}

TEST(Dispatch, SecretsReachTheDeviceAndNothingElse) {
  LiveSite site(R"(
    device.p = { type = "puppet", token = { env = "TOKEN" } }
    rule = [
      { id = "ask", on = "go", do = { action = "p.act", how = "receipt" } },
      { id = "pin", on = "p/asks", if = "pin == '4711'", do = { action = "emit", signal = "next", fields = { all = "{fields}" } } },
    ])",
                {"env", "TOKEN=hunter2"});
  site.emit("go");
  ASSERT_TRUE(reaches(site, "p/stored", 1));
  EXPECT_THAT(fields_of(site, "p/stored", "receipt"), ElementsAre("42"));
  EXPECT_THAT(fields_of(site, "p/started", "token_size"), ElementsAre("7"));
  EXPECT_THAT(fields_of(site, "next", "all"), ElementsAre(R"({"by":"me"})"));
  const std::string shown = site.command({"log", "--all"}).out + site.command({"status"}).out +
                            site.command({"explain", "p/asks"}).out + site.process().err();
  EXPECT_THAT(shown, testing::Not(testing::ContainsRegex("4711|hunter2")));
}

TEST(Dispatch, OverloadIsCountedAndAnnounced) {
  LiveSite site(R"(site.most_per_rule = 2
    rule = [{ id = "r", on = "go", do = [{ action = "log", text = "" }, { action = "wait", for = "1h" }] }])");
  for (int i = 0; i < 3; ++i) site.emit("go");
  EXPECT_EQ(site.logged().size(), 2U);
  EXPECT_THAT(fields_of(site, "belfry/overflow", "of"), ElementsAre("r"));
  EXPECT_EQ(site.status()["counts"]["shed"], 1);
}

}  // namespace
}  // namespace belfry::test
