// `belfry schema`, judged by python-jsonschema.
#include <gtest/gtest.h>

#include <filesystem>

#include "pack/document.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;

// What the validator finds wrong with each file's text; empty if nothing.
std::vector<std::string> faults_of(const std::vector<std::string>& texts) {
  const Result schema = run(belfry_command({"schema"}));
  EXPECT_EQ(schema.status, 0) << schema.err;
  std::string input = schema.out;
  for (const std::string& text : texts) {
    Diagnostics diagnostics;
    const std::string name = "site.toml";
    const auto document = parse_document(name, text, diagnostics);
    if (!document) throw std::runtime_error("this is not TOML: " + text);
    input += to_json(document->value) + '\n';
  }
  const Result result = run({"/usr/bin/python3", TEST_FOLDER "/validate.py"}, input);
  if (result.status != 0) throw std::runtime_error(result.err);
  const auto lines = split(result.out, '\n');
  return {lines.begin(), lines.end()};
}

TEST(Schema, AcceptsEverySoundPackOfTheProject) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(TEST_FOLDER "/../../rules"))
    files.push_back(entry.path());
  for (const auto& entry : fs::directory_iterator(TEST_FOLDER "/../packs"))
    files.push_back(entry.path());
  std::erase_if(files, [](const fs::path& it) { return it.extension() != ".toml"; });
  ASSERT_GT(files.size(), 40U);

  std::vector<std::string> texts(files.size());
  std::ranges::transform(files, texts.begin(), read_file);
  const auto faults = faults_of(texts);
  for (size_t i = 0; i < files.size(); ++i) EXPECT_EQ(faults.at(i), "") << files[i];
}

TEST(Schema, FindsTypicalMistakesAndNamesThem) {
  const auto rule = [](const std::string& rest) { return "[[rule]]\nid = 'a'\non = 'b'\n" + rest; };
  const std::string alarm = "[[alarm]]\nid = 'a'\n";
  const std::string bus = "[device.bus]\ntype = 'mqtt'\nurl = 'tcp://127.0.0.1'\n";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"[[rules]]", "rules"},
      {"[rule]\nid = 'a'\non = 'b'", "array"},
      {"[[rule]]\nid = 'a'", "'on' is a required"},
      {"[site]\ntime_zone = 'UTC'", "time_zone"},
      {rule("priority = 'urgent'"), "urgent"},
      {rule("enabled = 'no'"), "boolean"},
      {rule("recency = { type = 'device', perod = '1m' }"), "perod"},
      {rule("recency = { type = 'device', period = 60 }"), "60"},
      {rule("require = [{ type = 'schedul' }]"), "schedul"},
      {rule("do = [{ action = 'lgo' }]"), "lgo"},
      {rule("do = { action = 'log', txet = 'a' }"), "txet"},
      {rule("do = [{ action = 'bus.publish', fallback = [{ action = 'pa.page', zon = 'a' }] }]"),
       "zon"},
      {"[device.bus]\ntype = 'mqt'", "mqt"},
      {bus + "subscirbe = 'a'", "subscirbe"},
      {bus + "password = { enviroment = 'A' }", "enviroment"},
      {bus + "defaults = { retries = '1s' }", "retries"},
      {"[device.pins]\ntype = 'gpio'\ninputs.a = { line = '17' }", "integer"},
      {alarm + "raise = { on = 'b', four = '1m' }", "four"},
      {alarm + "raise = 'b'\nsteps = [{ after = '1m' }]", "'do' is a required"},
      {"[[situation]]\nid = 'a'\ndetect.all = [{ not = { on = 'b', withn = '1s' } }]", "withn"},
      {"[standby]\naddress = 'a'\nhosts = ['b', 'c']\nkey = 'd'\nprot = 1", "prot"},
      {"[timer.a]\nevry = '1m'", "evry"},
      {"[[test]]\nsteps = [{ singal = 'a' }]", "singal"},
  };
  std::vector<std::string> texts(mistakes.size());
  std::ranges::transform(mistakes, texts.begin(), [](const auto& it) { return it.first; });
  texts.push_back(rule("priority = ' High'\nrecency = { type = 'Device', period = '1m' }"));
  const auto faults = faults_of(texts);
  for (size_t i = 0; i < mistakes.size(); ++i)
    EXPECT_NE(faults.at(i).find(mistakes[i].second), std::string::npos) << texts[i] << faults[i];
  EXPECT_EQ(faults.at(mistakes.size()), "");
}

}  // namespace
}  // namespace belfry::test
