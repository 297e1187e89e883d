// Packs as folders, as people save them, and past their limits.
#include <gmock/gmock.h>

#include <filesystem>

#include "support/dice.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using testing::HasSubstr;

constexpr const char* tested_pack = R"~(
[device.p]
type = "Puppet"
token = { env = "NOT_SET_ANYWHERE" }

[[rule]]
id = "r"
priority = "HIGH"
on = "door/{name}"
if = """value > 1 AND
  NOT (name in ['a.b', "c"])"""
recency = { type = "device", period = "2 Minutes", until = 07:00:00 }
do = [
  {
    action = "log",
    text = """{name}
opened""",
  },
]

[[test]]
steps = [{ signal = "door/x", fields = { value = 2 }, expect = [{ with = { text = "x\nopened" } }] }]
)~";

Result test_pack(const std::string& pack) {
  const Folder folder;
  return run(belfry_command({"test", folder.write("site.toml", pack)}));
}

TEST(Files, AsWindowsSavesThem) {
  std::string windows = "\uFEFF";
  for (const char letter : std::string_view(tested_pack))
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_THAT(test_pack(tested_pack).out, HasSubstr("1 passed, 0 failed"));
  EXPECT_THAT(test_pack(windows).out, HasSubstr("1 passed, 0 failed"));
}

TEST(Files, AFolderIsReadInNameOrderAndItsTestsOnlyByTest) {
  const Folder site;
  site.write("b.toml", "group = 'g'\n[[rule]]\nid = 'b'\non = '*'\ndo = [{ action = 'p.act' }]");
  site.write("a.TOML",
             "group = 'g'\n[[rule]]\nid = 'a'\non = 'x'\nif = 'first'\ndo = [{ action = 'log', "
             "text = '' }]");
  site.write("z.toml", "[device.p]\ntype = 'puppet'\nsound = 'sounds/bell.wav'");
  site.write("sounds/bell.wav", "");
  site.write(".hidden.toml", "not TOML");
  site.write(
      "tests/t.toml",
      "[[test]]\nsteps = [{ signal = 'x', fields = { first = 1 }, expect = [{ rule = 'a' }] }]");
  EXPECT_THAT(run(belfry_command({"test", site.path()})).out,
              testing::EndsWith("No test ran: b\n1 passed, 0 failed\n"));

  site.write("tests/t.toml", "not TOML");
  EXPECT_EQ(run(belfry_command({"check", site.path()})).status, 0);
  site.write("c.toml", "\n[device.p]\ntype = 'puppet'");
  EXPECT_THAT(run(belfry_command({"check", site.path()})).err,
              testing::ContainsRegex("z.toml:1:9: duplicate device `p`.*c.toml:2"));
}

TEST(Files, AFileThatDoesNotParseGivesNoErrorsInTheOthers) {
  const Folder site;
  site.write("a.toml", "[device.p\n");
  site.write("b.toml", "[[rule]]\nid = 'b'\non = 'b'\ndo = [{ action = 'p.act' }]");
  EXPECT_THAT(run(belfry_command({"check", site.path()})).err,
              testing::MatchesRegex("[^\n]*a.toml:1:[^\n]*\n"));
}

TEST(Files, MissingOnesAreNamed) {
  const Folder empty;
  EXPECT_THAT(run(belfry_command({"check", empty.path()})).err, HasSubstr("has no .toml file"));
  EXPECT_THAT(run(belfry_command({"check", empty.path("x.toml")})).err,
              HasSubstr("x.toml: cannot read this file: No such file"));
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Files, PastALimitTheyAreRefusedInWords) {
  const auto rule_with = [](const std::string& condition) {
    return "[[rule]]\ngroup = 'g'\nid = 'r'\non = 'a'\nif = '" + condition + "'";
  };
  EXPECT_THAT(check_pack(repeated("a.", 50'000) + "a = 1").err,
              HasSubstr(":1:1: this key has more than 64 parts"));
  EXPECT_THAT(check_pack("[" + repeated("\"=\".", 50'000) + "a]").err,
              HasSubstr("more than 64 parts"));
  EXPECT_THAT(check_pack("a = " + repeated("[", 50'000)).err, HasSubstr("depth"));
  EXPECT_THAT(check_pack(rule_with(repeated("(", 50'000))).err, HasSubstr("more than 64 deep"));
  EXPECT_THAT(check_pack(rule_with(repeated("not ", 50'000) + "a")).err,
              HasSubstr("more than 64 deep"));
  EXPECT_THAT(check_pack(rule_with(repeated("a+", 50'000) + "a")).err,
              HasSubstr("more than 1,000 operators"));
  EXPECT_EQ(check_pack("[lookup.a]\nb = [" + repeated("1.5, 'a.b', ", 1000) + "]").status, 0);

  const Folder folder;
  std::filesystem::resize_file(folder.write("huge.toml", ""), size_t{1} << 32U);
  EXPECT_THAT(run(belfry_command({"check", folder.path()})).err, HasSubstr("limit of 32 MiB"));
}

TEST(Files, NoTypoMakesCheckCrash) {
  Dice dice(6);
  const Folder site;
  for (int file = 0; file < 400; ++file) {
    std::string pack = tested_pack;
    pack.replace(dice.below(pack.size()), dice.below(3),
                 dice.pick({"", "{", "}", "[", "'", "\"", "1", ".", "*", " ", "="}));
    site.write(std::to_string(file) + ".toml", pack);
  }
  const Result result = run(belfry_command({"check", site.path()}));
  EXPECT_EQ(result.status, 1);
  for (const std::string_view line : split(trim(result.err), '\n'))
    ASSERT_THAT(line, testing::StartsWith(site.path()));
}

}  // namespace
}  // namespace belfry::test
