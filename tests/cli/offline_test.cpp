// The commands that need no running site.
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* offline_pack = R"(
site.timezone = "America/Chicago"
device.p.type = "puppet"
[[rule]]
id = "panic"
on = "button/*"
if = "value > 0"
recency = { type = "single", period = "1m" }
do = { action = "p.act", to = "{who}", timeout = "5s", retry = [] }
)";

Result replay(const std::string& steps, const Command& options = {}) {
  const Folder folder;
  Command command{"replay", folder.write("site.toml", offline_pack), "-"};
  command.insert(command.end(), options.begin(), options.end());
  return run(belfry_command(command), steps);
}

constexpr const char* press = R"({"signal":"button/a","fields":{"value":1,"who":"me"}})";

TEST(Replay, PrintsALineForEachAttemptAndError) {
  const Result result = replay(
      "\uFEFF"
      R"({"at":"2027-01-04 03:00","device":"p","answer":"hang"})"
      "\r\n\r\n" +
      std::string(press) +
      "\n"
      R"({"after":"1h"})");
  EXPECT_EQ(
      result.out,
      R"({"at":"2027-01-04T09:00:00.000Z","rule":"panic","action":"p.act","attempt":1,"with":{"to":"me"}})"
      "\n"
      R"({"at":"2027-01-04T09:00:05.000Z","rule":"panic","error":"p.act timed out after 5s"})"
      "\n");
  EXPECT_EQ(result.status, 0);
}

TEST(Replay, ABadLineCostsOnlyItself) {
  const Result result = replay(
      "oops\n"
      R"({"after":"1h","singal":"a"})"
      "\n"
      R"({"device":"q"})"
      "\n" +
      std::string(5 << 20, 'x') + "\n" + press);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("-:1: cannot read this line"),
                    HasSubstr("-:2: unknown key `singal`; did you mean `signal`?"),
                    HasSubstr("-:3: unknown device `q`"), HasSubstr("-:4: this line is longer")));
  EXPECT_THAT(result.out,
              testing::StartsWith(R"({"at":"2024-01-01T18:00:00.000Z","rule":"panic")"));
}

TEST(Replay, ExplainsAndRanks) {
  const std::string steps = std::string(press) + "\n" +
                            R"({"after":"20s"})"
                            "\n" +
                            press +
                            "\n"
                            R"({"signal":"button/b"})"
                            "\n"
                            R"({"signal":"x"})";
  std::vector<std::string> said;
  for (const Value& line : json_lines(replay(steps, {"--explain"}).out))
    said.push_back(line["outcome"].string() + ": " + line["reason"].string());
  EXPECT_THAT(said, testing::ElementsAre(
                        "ran: ", ": ", "suppressed: it ran 20s ago, and may again in 40s",
                        HasSubstr("not met: its `if` is unknown"), HasSubstr("unmatched")));
  EXPECT_THAT(replay(steps, {"--cost"}).err, HasSubstr("100.0%  panic"));
  EXPECT_GT(json_lines(replay(steps, {"--cost", "--json"}).out).back()["cost_us"].number(), 0);
}

TEST(Replay, ShowsProgressOnlyOnATerminal) {
  const Folder folder;
  std::string line = "while :; do echo '{}'; sleep 0.05; done | timeout 20";
  for (const std::string& word :
       belfry_command({"replay", folder.write("site.toml", offline_pack), "-"}))
    line += " " + word;
  Process terminal({"script", "--quiet", "--flush", "--command", line, folder.path("typescript")});
  EXPECT_TRUE(eventually([&] { return terminal.out().find(" lines") != std::string::npos; }));
  EXPECT_EQ(replay(std::string(1 << 20, '\n')).err, "");
}

TEST(TestCommand, ShowsEachDifferenceAndCounts) {
  const Folder folder;
  const std::string site = folder.write("site.toml", std::string(offline_pack) + R"(
[[test]]
name = "right"
steps = [{ signal = "button/a", fields = { value = 1, who = "me" }, expect = [{ at = 2024-01-01T12:00:00, with = { to = "me" } }] }]
[[test]]
name = "wrong"
steps = [{ signal = "button/a", expect = [{ action = "p.act" }] }]
[[test]]
name = "left over"
steps = [{ expect = [] }, { signal = "button/a", fields = { value = 1 } }]
[[test]]
name = "empty"
steps = [{ signal = "x" }]
)");
  const Result result = run(belfry_command({"test", site}));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      result.out,
      AllOf(HasSubstr("ok    right"), HasSubstr("site.toml:16:10: the output differs"),
            HasSubstr(R"(expected {"action":"p.act"})"),
            HasSubstr("panic not met: its `if` is unknown"), HasSubstr("left over at the end"),
            HasSubstr("has no `expect`"), testing::EndsWith("\n1 passed, 3 failed\n")));
  EXPECT_EQ(json(run(belfry_command({"test", site, "--json"})).out)["failed"], 3);
}

TEST(Plugins, AreListedAndEachHasAReference) {
  EXPECT_THAT(run(belfry_command({"plugins"})).out,
              testing::ContainsRegex("recency +recency +single"));
  EXPECT_THAT(run(belfry_command({"plugins", "puppet"})).out,
              AllOf(testing::ContainsRegex("volume +whole number +How loud \\(default 5\\)"),
                    HasSubstr("DEVICE.pulse"), HasSubstr("not safe to repeat")));
  EXPECT_EQ(json(run(belfry_command({"plugins", "single", "--json"})).out).items()[0]["name"],
            "recency");
  EXPECT_THAT(run(belfry_command({"plugins", "pupet"})).err, HasSubstr("did you mean `puppet`?"));
}

TEST(Usage, WrongUseIsStatusTwoAndAMissingSiteIsOne) {
  const Folder folder;
  for (const Command& wrong : {Command{},
                               {"frob"},
                               {"check"},
                               {"check", "a", "--frob"},
                               {"emit", "a", "b"},
                               {"emit", "a", "--mode", "x"},
                               {"shelve", "a"},
                               {"shelve", "a", "--for", "2"},
                               {"log", "-n", "x"},
                               {"activity", "--buckets", "x"},
                               {"plugin", "check", "a.so", "--wait", "soon"}}) {
    EXPECT_EQ(run(belfry_command(wrong)).status, 2) << testing::PrintToString(wrong);
  }
  EXPECT_EQ(run(belfry_command({"--help"})).status, 0);
  const Result result = run(belfry_command({"status", "--state", folder.path()}));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("no belfry is running"));
}

TEST(Usage, AMisspeltCommandGetsTheLikelyOne) {
  EXPECT_THAT(run(belfry_command({"stauts"})).err, HasSubstr("did you mean `status`?"));
}

TEST(Check, SaysWhenItsListOfErrorsIsCut) {
  std::string pack;
  for (int key = 0; key < 1500; ++key) pack += "k" + std::to_string(key) + " = 1\n";
  EXPECT_THAT(check_pack(pack).err, testing::EndsWith("there may be more errors than these\n"));
}

TEST(Output, ThatCannotBeWrittenIsStatusOne) {
  for (const char* line : {"exec $0 $@ plugins >/dev/full", "exec $0 $@ check '' 2>/dev/full"}) {
    Command command = belfry_command({});
    command.insert(command.begin(), {"sh", "-c", line});
    EXPECT_EQ(run(command).status, 1) << line;
  }
}

}  // namespace
}  // namespace belfry::test
