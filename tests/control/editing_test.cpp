#include <filesystem>

#include "socket_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr const char* devices = R"(# The old address was 127.0.0.77.
[device.pa]
type = "paging"
zones.hall = { multicast = "239.255.77.1:5004" }
# zones.yard = { multicast = "239.255.77.2:5004" }

[device.pa.defaults]
retry = []
fallback = [{ action = "log", text = "ring 555-0199" }]

[stage.day]
type = "schedule"

[secret.pin]
file = "pin"
)";

constexpr const char* rules = R"toml(# Doors.

# The front one.
[[rule]]
id = "front"
group = "doors"
on = "door/front"  # as wired
require = "day"
recency = { type = "single", period = "1h" }
do = [
  # Keep it short.
  { action = "log", text = "front" },
]

[[rule]]
id = "other"
group = "doors"
on = "door/{name}"
if = "name != 'cat'"
do = [{ action = "log", text = "other" }]

[[rule]]
id = "unlock"
on = "keypad"
if = "digits == secret('pin')"
do = [{ action = "log", text = "unlocked" }]
)toml";

constexpr const char* tests = R"([[test]]
name = "other doors"
steps = [{ signal = "door/back", expect = [{ with = { text = "other" } }] }]
)";

class Editing : public testing::Test {
 protected:
  Value try_to(const char* command, const Value& changes) {
    return site_.ask(Value::object({{"say", command}, {"by", "ann"}, {"changes", changes}}));
  }
  Value save(const std::string& changes) { return try_to("save", json('[' + changes + ']')); }
  std::string shown(const char* file) {
    return site_.ask(Value::object({{"say", "file"}, {"file", file}}))["text"].string();
  }
  Value save_file(const char* file, const std::string& text) {
    return try_to(
        "save", Value::list({Value::object({{"change", "file"}, {"file", file}, {"text", text}})}));
  }
  // Why a file's new text is refused. It must change nothing, and the reply must give nothing away.
  std::string refusal(const char* file, const std::string& text) {
    const std::string before = site_.read(file);
    const Value outcome = save_file(file, text);
    EXPECT_EQ(outcome["saved"], false) << text;
    EXPECT_EQ(site_.read(file), before);
    expect_discreet(outcome);
    return each(outcome["errors"], "text");
  }
  static void expect_discreet(const Value& reply) {
    EXPECT_THAT(to_json(reply),
                Not(testing::ContainsRegex("0\\.0\\.77|255\\.77|555-0199|open-sesame")));
  }
  std::string last_logged() {
    return site_.say(R"({"say":"log","kind":"action","limit":1})")
        .items()[0]["with"]["text"]
        .string();
  }
  static std::string replaced(std::string text, const std::string& old, const std::string& with) {
    return text.replace(text.find(old), old.size(), with);
  }

  SocketSite site_{{{"devices.toml", devices},
                    {"rules.toml", rules},
                    {"tests/doors.toml", tests},
                    {"pin", "open-sesame"}}};
};

TEST_F(Editing, RulesComeInOrderWithWordsDataRunsAndMarks) {
  site_.emit("door/front");
  const Value all = site_.say(R"({"say":"rules"})");
  EXPECT_EQ(all["in_force"], true);
  EXPECT_EQ(all["files"], json(R"(["devices.toml","rules.toml","tests/doors.toml"])"));
  EXPECT_EQ(each(all["lists"], "group"), "doors null");
  const Value doors = all["lists"].items()[0]["rules"];
  EXPECT_EQ(each(doors, "line"), "4 15");
  EXPECT_EQ(each(doors, "runs"), "1 0");
  const Value front = doors.items()[0];
  EXPECT_EQ(
      front["words"],
      json(
          R"(["When door/front happens","only during day","at most once in 1h","write “front” in the journal"])"));
  EXPECT_EQ(doors.items()[1]["words"].items()[1], "if name is not 'cat'");
  EXPECT_EQ(front["data"]["recency"]["period"], "1h");
  EXPECT_THAT(front["text"].string(), testing::StartsWith("# The front one.\n[[rule]]\n"));
  EXPECT_EQ(each(front["suppressed"], "mode"), "live");
  EXPECT_THAT(site_.command({"rules"}).out, HasSubstr("suppressed until"));

  const Value forms = site_.say(R"({"say":"forms"})");
  EXPECT_THAT(each(forms["actions"], "action"), testing::StartsWith("pa.page pa.stop log set"));
  EXPECT_THAT(each(forms["recency"], "type"), HasSubstr("single"));
  EXPECT_EQ(forms["stages"], json(R"([{"name":"day","type":"schedule","recency":false}])"));
  EXPECT_THAT(site_.command({"forms"}).out, HasSubstr("pa.page"));
  for (const Value& reply : {all, forms, Value(shown("devices.toml"))}) expect_discreet(reply);

  site_.write("rules.toml", "# by hand\n" + std::string(rules));
  EXPECT_EQ(site_.say(R"({"say":"rules"})")["in_force"], false);
}

TEST_F(Editing, AFormEditIsPreviewedSavedAndUndoneAfterARestart) {
  fs::permissions(site_.path("rules.toml"), fs::perms(0640));
  site_.emit("door/front");
  Value data = site_.say(R"({"say":"rules"})")["lists"].items()[0]["rules"].items()[0]["data"];
  data.set("recency", {});
  data.set("do", json(R"([{"action":"log","text":"hello"}])"));
  const Value changes =
      Value::list({Value::object({{"change", "set"}, {"id", "front"}, {"data", data}})});

  const Value preview = try_to("preview", changes);
  EXPECT_EQ(preview["ok"], true) << preview;
  EXPECT_EQ(preview["tests"]["passed"], 1);
  EXPECT_EQ(each(preview["edits"], "line"), "9 11");
  EXPECT_EQ(each(preview["replay"]["differences"], "change"), "removed added");
  EXPECT_EQ(each(preview["replay"]["differences"], "with"), R"({"text":"front"} {"text":"hello"})");
  EXPECT_EQ(site_.read("rules.toml"), rules);

  const Value saved = try_to("save", changes);
  EXPECT_EQ(saved["saved"], true);
  EXPECT_EQ(site_.read("rules.toml"),
            replaced(replaced(rules, "text = \"front", "text = \"hello"),
                     "recency = { type = \"single\", period = \"1h\" }\n", ""));
  EXPECT_EQ(fs::status(site_.path("rules.toml")).permissions(), fs::perms(0640));
  site_.emit("door/front");
  EXPECT_EQ(last_logged(), "hello");
  EXPECT_EQ(each(site_.say(R"({"say":"log","by":"ann"})"), "with"),
            R"({"save":"changed rule front","by":"ann"})");
  EXPECT_EQ(site_.say(R"({"say":"rules"})")["version"], saved["version"]);
  EXPECT_EQ(save_file("more.toml", "[lookup.rooms]\n1 = 'hall'")["saved"], true);

  site_.stop();
  site_.start();
  EXPECT_EQ(site_.say(R"({"say":"rules"})")["undo"]["summary"], "added more.toml");
  EXPECT_EQ(site_.say(R"({"say":"undo"})")["saved"], true);
  EXPECT_FALSE(fs::exists(site_.path("more.toml")));
  EXPECT_EQ(site_.command({"undo"}).status, 0);
  EXPECT_EQ(site_.read("rules.toml"), rules);
  EXPECT_EQ(site_.say(R"({"say":"rules"})")["in_force"], true);
  EXPECT_THAT(site_.error_of(R"({"say":"undo"})"), HasSubstr("no save to undo"));
}

TEST_F(Editing, RulesAreAddedMovedDisabledAndDeletedFromTheCommandLine) {
  const auto order = [&] {
    return each(site_.say(R"({"say":"rules"})")["lists"].items()[0]["rules"], "id");
  };
  const auto edit = [&](Command words, const std::string& input = "") {
    words.insert(words.begin(), "edit");
    const Result result = site_.command(words, input);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  };
  edit({"add", "--data",
        R"({"id":"cat","group":"doors","on":"door/cat","do":[{"action":"log","text":"cat"}]})"});
  EXPECT_EQ(order(), "front other cat");
  edit({"move", "cat", "--before", "front"});
  EXPECT_EQ(order(), "cat front other");
  edit({"set", "cat", "--text", "-"},
       "[[rule]]\nid = 'cat'\ngroup = 'doors'\non = 'door/front'\nif = 'true'\ndo = { action = "
       "'log', text = 'miaow' }");
  site_.emit("door/front");
  EXPECT_EQ(last_logged(), "miaow");
  edit({"disable", "cat"});
  site_.emit("door/front");
  EXPECT_EQ(last_logged(), "front");
  edit({"delete", "cat"});
  EXPECT_EQ(site_.read("rules.toml"), rules);
  EXPECT_EQ(site_.command({"show", "rules.toml"}).out, rules);
  EXPECT_THAT(site_.command({"edit", "delete", "frnot"}).err, HasSubstr("did you mean `front`"));
}

TEST_F(Editing, ErrorsAndFailedTestsRefuseASaveUnlessTheTestChangesToo) {
  EXPECT_THAT(refusal("rules.toml", replaced(rules, "\"log\"", "\"lgo\"")),
              HasSubstr("rules.toml:12:14: unknown action"));
  EXPECT_THAT(refusal("rules.toml", replaced(rules, "[[rule]]", "[[rule")),
              HasSubstr("rules.toml:4:"));
  EXPECT_THAT(refusal("devices.toml", replaced(shown("devices.toml"), "schedule", "shedule")),
              HasSubstr("devices.toml:4:8: unknown stage type"));

  const std::string disable = R"({"change":"disable","id":"other"})";
  const Value failed = save(disable);
  EXPECT_EQ(failed["saved"], false);
  EXPECT_EQ(each(failed["tests"]["failed"], "file"), "tests/doors.toml");
  EXPECT_EQ(site_.read("rules.toml"), rules);
  EXPECT_EQ(
      save(disable + R"(,{"change":"file","file":"tests/doors.toml","delete":true})")["saved"],
      true);
  EXPECT_FALSE(fs::exists(site_.path("tests/doors.toml")));
}

TEST_F(Editing, AnEditToAnOlderVersionIsAConflict) {
  const auto disable = [&](const char* id, const Value& version) {
    return Value::object(
        {{"say", "save"},
         {"version", version},
         {"changes", Value::list({Value::object({{"change", "disable"}, {"id", id}})})}});
  };
  Value version = site_.say(R"({"say":"rules"})")["version"];
  site_.send(disable("front", version));
  site_.send(disable("unlock", version));
  const Value both = Value::list({site_.receive(), site_.receive()});
  EXPECT_THAT(each(both, "code"), testing::AnyOf("null conflict", "conflict null"));

  version = site_.say(R"({"say":"rules"})")["version"];
  const std::string by_hand = site_.read("rules.toml") + "# by hand\n";
  site_.write("rules.toml", by_hand);
  EXPECT_EQ(site_.reply_to(disable("unlock", version))["code"], "conflict");
  EXPECT_THAT(site_.error_of(R"({"say":"undo"})"), HasSubstr("edited since"));
  EXPECT_EQ(site_.read("rules.toml"), by_hand);
}

TEST_F(Editing, DevicesAndSecretsAreOutOfReach) {
  const std::string text = shown("devices.toml");
  const std::string marker = "#: hidden 1 (device.pa)\n";
  EXPECT_EQ(text, marker + "\n[stage.day]\ntype = \"schedule\"\n\n#: hidden 2 (secret.pin)\n");
  for (const char* addition : {"[device.x]\ntype = 'paging'", "device.pa.isolate = false",
                               R"("\u0064evice" = {})", "[secret.x]\nenv = 'HOME'"})
    EXPECT_THAT(refusal("new.toml", addition), HasSubstr("can be edited from here"));
  EXPECT_THAT(refusal("devices.toml", replaced(text, marker, "")), HasSubstr("must stay"));
  EXPECT_THAT(
      refusal("devices.toml", replaced(text, marker, "lookup.x.y = '''\n" + marker + "'''\n")),
      HasSubstr("must stay"));
  EXPECT_THAT(refusal("devices.toml", text + marker), HasSubstr("there twice"));
  EXPECT_THAT(refusal("devices.toml", text + "in_tests = '1'\n"),
              HasSubstr("would change a hidden part"));
  EXPECT_THAT(refusal("devices.toml", text + "file = 'x'\n"),
              HasSubstr("would change a hidden part"));
  EXPECT_EQ(save(R"({"change":"file","file":"devices.toml","delete":true})")["saved"], false);
  EXPECT_THAT(
      refusal("rules.toml", replaced(rules, "digits == secret('pin')", "secret ('pin') > 'm'")),
      HasSubstr("uses a secret"));

  const Value fallback = save_file("tests/peek.toml", R"(
[[rule]]
id = "peek"
on = "peek"
do = { action = "pa.page", zone = "hall", tone = "chime" }
[[test]]
steps = [{ device = "pa", answer = "failed" }, { signal = "peek", expect = [] }])");
  EXPECT_THAT(to_json(fallback["tests"]), HasSubstr("(hidden)")) << fallback;
  expect_discreet(fallback);

  EXPECT_EQ(save_file("devices.toml",
                      replaced(text, "schedule\"\n", "schedule\"\ndays = 'mon-sun'\n"))["saved"],
            true);
  EXPECT_EQ(site_.read("devices.toml"),
            replaced(devices, "schedule\"\n", "schedule\"\ndays = 'mon-sun'\n"));
  EXPECT_EQ(save_file("rules.toml", replaced(rules, "unlocked", "open"))["saved"], true);

  for (const std::string table : {"standby", "secret", "device", " device . old "}) {
    site_.write("old.toml",
                "# [" + table + "]\n# key = 'open-sesame'\n\n# [devices] are gone\n[points]\n");
    EXPECT_EQ(shown("old.toml"), "#: hidden 1 (comments)\n\n# [devices] are gone\n[points]\n");
  }

  site_.write("devices.toml", replaced(devices, "239.255.77.1:5004", "239.255.77.1:x"));
  EXPECT_THAT(refusal("rules.toml", rules), HasSubstr("a hidden part has an error"));
  site_.write("devices.toml", replaced(devices, "\"pin\"", "open-sesame"));
  EXPECT_THAT(refusal("rules.toml", rules), HasSubstr("not sound TOML"));
  expect_discreet(site_.reply_to(json(R"({"say":"file","file":"devices.toml"})")));
}

TEST_F(Editing, FilesOutsideThePackAreOutOfReach) {
  const std::string calendar =
      "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270104T090000Z\nEND:VEVENT\nEND:VCALENDAR\n";
  const std::string outside = site_.folder.write("outside.ics", calendar);
  site_.write("inside.ics", calendar);
  fs::create_symlink(outside, site_.path("link.ics"));
  fs::create_directory_symlink(site_.folder.path(), site_.path("up"));
  const auto stage = [](const std::string& file) {
    return "[stage.s]\ntype = 'schedule'\nonly = '" + file + "'\n";
  };
  const auto sound = [](const std::string& file) {
    return "[[rule]]\nid = 's'\non = 's'\ndo = { action = 'pa.page', zone = 'hall', play = '" +
           file + "' }\n";
  };
  for (const std::string& file : Command{outside, "../outside.ics", "../none.ics", "link.ics",
                                         "up/outside.ics", "none/../up/outside.ics"}) {
    EXPECT_THAT(refusal("new.toml", stage(file)), HasSubstr("outside the site's folder")) << file;
    EXPECT_THAT(refusal("new.toml", sound(file)), HasSubstr("outside the site's folder")) << file;
  }
  for (const char* file : {"pin", "devices.toml"})
    EXPECT_THAT(refusal("new.toml", sound(file)), HasSubstr("not for rules to use"));
  EXPECT_THAT(refusal("new.toml", sound("{name}.wav")), HasSubstr("could be any file"));
  EXPECT_THAT(refusal("new.toml", "[[test]]\nsteps = [{ reload = '..', expect = [] }]"),
              HasSubstr("another pack"));
  for (const char* name :
       {"../x.toml", "up/x.toml", "tests/../../x.toml", ".x.toml", "pin", "plugins/x.so"}) {
    EXPECT_THROW(save_file(name, "# x"), std::runtime_error) << name;
    EXPECT_THROW(shown(name), std::runtime_error) << name;
  }
  fs::create_symlink(site_.folder.write("shared.toml", "# shared\n"), site_.path("shared.toml"));
  EXPECT_THAT(refusal("shared.toml", "# mine"), HasSubstr("behind a link"));
  EXPECT_EQ(save_file("new.toml", stage("inside.ics"))["saved"], true);

  // What the installer has named stays usable.
  site_.write("new.toml", stage("../outside.ics"));
  site_.say(R"({"say":"reload"})");
  EXPECT_EQ(save(R"({"change":"disable","id":"front"})")["saved"], true);
}

TEST_F(Editing, TheDigitsThatSomeoneKeysAreOutOfReach) {
  site_.write("keypad.toml",
              "[device.keypad]\ntype = 'puppet'\n[[situation]]\nid = 's'\n"
              "detect = { on = 'keypad/x', name = 'first' }\ndo = { action = 'log', text = 'x' }");
  const auto rule = [](const std::string& rest) {
    return "[[rule]]\nid = 'r'\non = 'keypad/**'\ndo = { action = 'log', " + rest + " }";
  };
  for (const char* rest :
       {"text = '{pin}'", "text = '{fields}'", "text = '{first}'", "text = '{fields.first.pin}'",
        "text = '{fields[name]}'", "text = 'x', if = 'pin > 5000'"}) {
    EXPECT_THAT(refusal("new.toml", rule(rest)), HasSubstr("uses a secret")) << rest;
  }
  EXPECT_THAT(
      refusal("new.toml", rule("text = 'x'") + "\nrecency = { type = 'device', key = ['pin'] }"),
      HasSubstr("uses a secret"));
  for (const std::string member : {"on", "if", "key", "distinct"}) {
    const std::string emit = "'emit', signal = 'x', fields." + member + " = '{pin}'";
    EXPECT_THAT(refusal("new.toml", replaced(rule(emit), "'log', ", "")),
                HasSubstr("uses a secret"))
        << member;
  }
  EXPECT_EQ(
      save_file("new.toml", rule("text = 'pin {caller} {fields.room} {first.room}'"))["saved"],
      true);
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(Editing, ATestWithoutEndCostsOnlyItsOwnProcess) {
  const std::string endless =
      "[timer.t]\nevery = '1s'\n[[rule]]\nid = 't'\non = 'timer/t'\ndo = { action = 'log', text = "
      "'" +
      std::string(60'000, 'x') +
      "' }\n[[test]]\nsteps = [{ after = '1s' }, { after = '52w', expect = [] }]";
  EXPECT_THAT([&] { save_file("new.toml", endless); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("512 MiB")));
  site_.emit("door/back");
  EXPECT_EQ(last_logged(), "other");
}
#endif

TEST(EditingOneFile, ASiteOfOneFileKeepsItsLineEndsAndCanHaveNoOther) {
  const std::string pack =
      "\uFEFF[[rule]]\r\nid = 'a'\r\non = 'a'\ndo = { action = 'log', text = 'a' }\r\n";
  const LiveSite site(pack);
  EXPECT_EQ(site.command({"edit", "disable", "a"}).status, 0);
  EXPECT_EQ(read_file(site.folder().path("site.toml")), pack + "enabled = false\r\n");
  EXPECT_THAT(site.command({"edit", "file", "b.toml", "--text", "/dev/null"}).err,
              HasSubstr("single file"));
}

}  // namespace
}  // namespace belfry::test
