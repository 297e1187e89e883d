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

std::string changed(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string in_utf16(std::string_view ascii) {
  std::string wide;
  for (const char letter : ascii) wide += {letter, '\0'};
  return wide;
}

TEST(Files, SpacesFromAWebPageAreSpacesInAnExpression) {
  EXPECT_THAT(test_pack(changed(tested_pack, "value > 1 AND", "value\uFEFF\u00A0> 1\u202FAND")).out,
              HasSubstr("1 passed, 0 failed"));
}

TEST(Files, WhatAnEditorDidIsNamedWithItsLine) {
  const auto with = [](auto from, auto to) { return changed(tested_pack, from, to); };
  const std::vector<std::pair<std::string, const char*>> cases{
      {"\xFF\xFE" + in_utf16(tested_pack), "1:1: this is UTF-16; save the file as UTF-8"},
      {in_utf16("# a"), "1:2: .*UTF-16"},
      {with("id = ", "# Zo\u00EB\n\xC9 = "), "8:1: a letter is not in UTF-8"},
      {with("[[rule]]\n", "[[rule]]\r"), "6:9: a line ends with CR alone"},
      {with("\"r\"", "\u201Cr\u201D"), "7:6: .*use straight quotes"},
      {with("\"r\"", "\"r\u201D"), "7:.*use straight quotes"},
      {with("\"r\"", "\"r"), "7:.*is a closing quote missing"},
      {with("\"r\"", "5m # \u201Csoon\u201D"), "7:.*go in quotes"},
      {with("\"r\"", "\u20135"), "7:6: .*typographic dash"},
      {with("\"r\"", R"("C:\Users")"), "7:.*single quotes"},
      {with("id = ", "\u00A0id = "), "7:1: .*no-break or invisible space"},
      {with("{name}\"", "{name}\u00A0\""), "9:6: .*no-break or invisible space"},
      {with("\"door/", "\"\u200Bdoor/"), "9:6: .*no-break or invisible space"},
      {with("'a.b'", "'a.b\u2019"), "10:6: .*use straight quotes"},
      {with("> 1", "\u2265 1"), "10:6: .*write >="}};
  for (const auto& [pack, message] : cases) {
    EXPECT_THAT(check_pack(pack).err, testing::ContainsRegex(std::string("site.toml:") + message));
  }
}

TEST(Files, AnEditorsOwnFilesAreLeftOutButOneThatItRenamedIsNot) {
  const Folder site;
  site.write("site.toml", tested_pack);
  for (const char* name : {"._site.toml", ".#site.toml", "#site.toml#", "site.toml~", "~$site.toml",
                           ".site.toml.swp", "site.toml.bak", "site.toml.txt"}) {
    site.write(name, "not TOML");
  }
  EXPECT_EQ(run(belfry_command({"check", site.path()})).err, "");
  site.write("doors.toml.txt", "");
  EXPECT_THAT(run(belfry_command({"check", site.path()})).err,
              HasSubstr("doors.toml.txt: an editor seems to have added .txt"));
}

TEST(Files, ASecretInUtf16IsRefusedAndNotSentAsItIs) {
  const Folder site;
  site.write("token", "\xFF\xFE" + in_utf16("hunter2\r\n"));
  site.write("site.toml", "[device.p]\ntype = 'puppet'\ntoken = { file = 'token' }");
  EXPECT_THAT(run(belfry_command({"run", site.path(), "--state", site.path("state")})).err,
              testing::ContainsRegex("site.toml:3:.*cannot read token: this is UTF-16"));
}

TEST(Files, StepsAsTheyAreSavedArePlayedOrTheCauseIsNamed) {
  const Folder site;
  const std::string step = R"({"signal":"door/x", "fields":{"value":2}})";
  const std::vector<std::string> lines{"\uFEFF" + step + "\r",
                                       "\uFEFF" + changed(step, "/x", "/y"),
                                       "\xFF\xFE" + in_utf16(step),
                                       changed(step, "/x", "/\xE9"),
                                       changed(step, "\"fields\"", "\u201Cfields\u201D"),
                                       changed(step, " ", "\u00A0"),
                                       step + "\r" + step,
                                       "[",
                                       R"({"after":"1s","after":"1h"})"};
  std::string steps;
  for (const std::string& line : lines) steps += line + '\n';
  const Result result =
      run(belfry_command({"replay", site.write("site.toml", tested_pack), "-"}), steps);
  EXPECT_EQ(json_lines(result.out).size(), 2);
  EXPECT_THAT(result.err, testing::MatchesRegex("-:3: .*UTF-16.*\n-:4: .*not in UTF-8.*\n"
                                                "-:5: .*straight quotes.*\n-:6: .*no-break.*\n"
                                                "-:7: .*CR alone.*\n-:8: .*one step.*\n"
                                                "-:9: `after` is there twice\n"));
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
