// Real sites and the district's own pack, on a real broker.
#include <csignal>

#include "plugins/mqtt/bus.hpp"
#include "store/state_file.hpp"
#include "support/network.hpp"

namespace belfry::test {
namespace {

using testing::UnorderedElementsAre;

std::string shipped(const std::string& file) { return read_file(PROJECT_FOLDER "/" + file); }

std::string replaced(std::string text, const std::string& old, const std::string& by) {
  for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += by.size())
    text.replace(at, old.size(), by);
  return text;
}

// rules/district, with its texts going to the journal.
std::string district(const std::string& link) {
  const std::string rules = shipped("rules/district/alarms.toml") +
                            shipped("rules/district/health.toml") +
                            shipped("rules/district/lockdown.toml");
  return "[device.fleet]\ntype = 'fleet'\n" + link +
         "[lookup.areas]\nnorth = ['aspen', 'birch']\n" +
         replaced(replaced(replaced(rules, "sms.send", "log"),
                           R"(to = "{lookup('people', 'duty')}", )", ""),
                  R"(to = "{lookup('people', 'technician')}", )", "");
}

std::string school(const std::string& name, const std::string& link,
                   const std::string& accept = "['ack', 'lockdown', 'all-clear']") {
  return "[device.district]\ntype = 'uplink'\nevery = '1s'\nsite = '" + name +
         "'\naccept = " + accept + "\n" + link + R"(
[[alarm]]
id = "help"
description = "Help in {room}"
priority = "high"
raise = "press/{room}"
clear = "reset/{room}"

[[rule]]
id = "obey"
on = "district/{command}"
do = [{ action = "log", text = "{command} {mode}" }]

[[rule]]
id = "tell"
on = "door/*"
do = [{ action = "district.send", signal = "{signal}", fields = "{fields}" }]
)";
}

// As "NAME", with " drill" and " by WHO" if they apply.
Texts alarms(const LiveSite& site) {
  Texts all;
  const Value status = site.status();
  for (const Value& it : status["alarms"].items()) {
    if (!it["active"].boolean()) continue;
    all.push_back(it["name"].string() + (it["mode"] == "drill" ? " drill" : "") +
                  (it["acknowledged"].boolean() ? " by " + it["by"].string() : ""));
  }
  return all;
}

testing::AssertionResult shows(const LiveSite& site, const Texts& wanted) {
  if (eventually([&] { return alarms(site) == wanted; })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(alarms(site)) << site.errors();
}

bool sees(const LiveSite& centre, const std::string& site, bool online) {
  return eventually([&] { return centre.point("fleet/" + site + "/online") == online; });
}

bool has_logged(const LiveSite& site, const Texts& lines) {
  return eventually([&] { return site.logged() == lines; });
}

class Fleet : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(sees(centre, "aspen", true)); }

  Mosquitto broker;
  const std::string link = "url = '" + broker.url() + "'\n";
  LiveSite centre{district(link)};
  LiveSite aspen{school("aspen", link)};
};

TEST_F(Fleet, AnAlarmIsSeenAnsweredAndEndedAtBothEnds) {
  aspen.emit("press/12");
  ASSERT_TRUE(shows(centre, {"urgent/aspen/help:12"}));
  EXPECT_THAT(centre.logged(), ElementsAre("aspen: Help in 12"));
  ASSERT_EQ(centre.command({"ack", "urgent", "--by", "ann"}).status, 0);
  EXPECT_TRUE(shows(aspen, {"help/12 by ann at the district"}));

  // A new press asks for attention again.
  aspen.emit("press/12");
  ASSERT_TRUE(has_logged(centre, {"aspen: Help in 12", "aspen: Help in 12"}));
  ASSERT_EQ(aspen.command({"ack", "help", "--by", "bob"}).status, 0);
  EXPECT_TRUE(shows(centre, {"urgent/aspen/help:12 by bob at aspen"}));
  aspen.emit("reset/12");
  EXPECT_TRUE(shows(centre, {}));
}

TEST_F(Fleet, ACentreThatWasDownCatchesUpAndRepeatsNothing) {
  aspen.emit("press/1");
  aspen.emit("press/2");
  ASSERT_TRUE(eventually([&] { return centre.logged().size() == 2; }));
  centre.stop();
  aspen.emit("reset/1");
  aspen.emit("press/3");
  aspen.emit("door/gym", {"value=forced"});
  centre.start();
  EXPECT_TRUE(shows(centre, {"urgent/aspen/help:2", "urgent/aspen/help:3"}));
  EXPECT_THAT(centre.logged(),
              UnorderedElementsAre("aspen: Help in 1", "aspen: Help in 2", "aspen: Help in 3"));
  EXPECT_THAT(values(centre, "fleet/aspen/signal"), ElementsAre("forced"));
}

TEST_F(Fleet, TheHostsOfASplitTakeTurnsAndRepeatNoText) {
  const auto list = [](const char* boot, std::initializer_list<const char*> names) {
    Value all = Value::list();
    for (const char* name : names) {
      Value alarm = json(R"({"priority":"high","acknowledged":false,"quiet":false})");
      for (const char* key : {"name", "text"}) alarm.add(key, name);
      all.push(alarm);
    }
    return to_json(Value::object({{"boot", boot}, {"alarms", all}}));
  };
  const std::string west = list("one", {"both", "west"});
  const std::string east = list("two", {"both", "east"});
  broker.publish_each("belfry/elm/alarms", {west, east, west, east, west, list("two", {"last"})});
  EXPECT_TRUE(shows(centre, {"urgent/elm/last"}));
  EXPECT_THAT(centre.logged(), ElementsAre("elm: both", "elm: west", "elm: east", "elm: last"));
}

TEST_F(Fleet, ASiteWorksAloneAndStoresItsSignalsThroughAKill) {
  broker.stop();
  ASSERT_TRUE(eventually([&] { return !aspen.online("district"); }));
  aspen.emit("press/4");
  aspen.emit("door/gym", {"value=first"});
  aspen.emit("door/hall", {"value=second"});
  EXPECT_TRUE(shows(aspen, {"help/4"}));
  aspen.kill();
  aspen.start();
  broker.start();
  EXPECT_TRUE(shows(centre, {"urgent/aspen/help:4"}) && sees(centre, "aspen", true));
  EXPECT_TRUE(
      eventually([&] { return values(centre, "fleet/aspen/signal") == Texts{"first", "second"}; }));
}

TEST_F(Fleet, ASiteThatDiesStopsOrFallsSilentIsNoticed) {
  aspen.kill();
  EXPECT_TRUE(sees(centre, "aspen", false));
  aspen.start();
  ASSERT_TRUE(sees(centre, "aspen", true));
  const pid_t uplink = aspen.pid_of("district");
  aspen.process().signal(SIGSTOP);
  kill(uplink, SIGSTOP);
  EXPECT_TRUE(sees(centre, "aspen", false));
  kill(uplink, SIGCONT);
  aspen.process().signal(SIGCONT);
  ASSERT_TRUE(sees(centre, "aspen", true));
  const Subscriber health(broker, "belfry/aspen/health", "%p");
  aspen.stop();
  EXPECT_TRUE(eventually([&] {
    return !health.messages().empty() && json(health.messages().back())["online"] == false;
  }));
}

TEST_F(Fleet, ASitesFaultsAreTold) {
  ASSERT_EQ(aspen
                .reload(school("aspen", link) +
                        "[device.lost]\ntype = 'uplink'\nsite = 'x'\nurl = '127.0.0.1:" +
                        std::to_string(free_port()) + "'\n")
                .status,
            0);
  EXPECT_TRUE(eventually([&] { return centre.point("fleet/aspen/faults") == "lost is offline"; }));
}

TEST_F(Fleet, ACommandKeepsItsModeAndIsObeyedOnlyWhereItIsAccepted) {
  const LiveSite birch(school("birch", link, "['all-clear']"));
  ASSERT_TRUE(sees(centre, "birch", true));
  ASSERT_EQ(centre.command({"emit", "lockdown/aspen", "--mode", "drill"}).status, 0);
  ASSERT_TRUE(has_logged(aspen, {"lockdown drill"}));
  centre.emit("lockdown/north");
  EXPECT_TRUE(has_logged(aspen, {"lockdown drill", "lockdown live"}));
  EXPECT_TRUE(has_logged(centre, {"birch has not confirmed the lockdown. Telephone it."}));
  EXPECT_THAT(centre.errors(), HasSubstr(R"(birch does not accept the command "lockdown")"));
  EXPECT_THAT(birch.logged(), IsEmpty());

  ASSERT_EQ(birch.command({"emit", "press/5", "--mode", "drill"}).status, 0);
  ASSERT_TRUE(shows(centre, {"urgent/birch/help:5 drill"}));
  ASSERT_EQ(centre.command({"ack", "urgent"}).status, 0);
  EXPECT_TRUE(eventually([&] { return testing::Value(birch.errors(), HasSubstr("\"ack\"")); }));
  EXPECT_TRUE(shows(birch, {"help/5 drill"}));
}

TEST_F(Fleet, ACommandWaitsForItsSiteUntilItExpiresOrIsReplaced) {
  ASSERT_EQ(centre
                .reload(district(link) + R"(
[[rule]]
id = "brief"
on = "brief"
do = [{ action = "fleet.command", to = "aspen", name = "lockdown", expires = "200ms" }]
)")
                .status,
            0);
  aspen.stop();
  ASSERT_TRUE(sees(centre, "aspen", false));
  centre.emit("brief");
  ASSERT_TRUE(eventually([&] { return testing::Value(centre.errors(), HasSubstr("expired")); }));
  centre.emit("lockdown/aspen");
  centre.emit("all-clear/aspen");
  aspen.start();
  ASSERT_TRUE(eventually([&] { return centre.status()["pending"].size() == 0; }));
  EXPECT_THAT(aspen.logged(), ElementsAre("all-clear live"));
}

TEST_F(Fleet, AnUnconfirmedCommandIsRepeatedAndAStarInAnAlarmsNameIsNoWildcard) {
  ASSERT_EQ(centre
                .reload(district(link) + R"(
[[rule]]
id = "answer"
on = "answer/{site}"
do = [{ action = "fleet.ack", to = "{site}", alarm = "help/*" }]
)")
                .status,
            0);
  for (const char* signal : {"press/1", "press/*"}) aspen.emit(signal);
  centre.emit("answer/aspen");
  EXPECT_TRUE(shows(aspen, {"help/1", "help/* by the centre"}));

  const char* alive = R"({"online":true,"boot":"one","every_ms":60000})";
  const Subscriber commands(broker, "belfry/elm/command", "%p");
  broker.publish("belfry/elm/health", alive);
  ASSERT_TRUE(sees(centre, "elm", true));
  centre.emit("answer/elm");
  commands.wait_for(1);
  broker.publish_each("belfry/elm/health", {R"({"online":false,"boot":"one"})", alive});
  const Texts sent = commands.wait_for(2);
  EXPECT_EQ(json(sent.at(0))["id"], json(sent.at(1))["id"]);
}

#ifdef STALE_CLOCK
TEST(FleetCentre, DropsWaitingCommandsWhenItRebootsWithoutTheTime) {
  const Mosquitto broker;
  const std::string link = "url = '" + broker.url() + "'\n";
  const Folder folder;
  LiveSite centre(district(link), {"env", "LD_PRELOAD=" STALE_CLOCK,
                                   "STALE_CLOCK=" + folder.write("clock", "0 0")});
  centre.emit("lockdown/aspen");
  centre.stop();
  Batch reboot;
  reboot.settings["clock"] = StateFile::read(centre.folder().path("state")).settings["clock"];
  reboot.settings["clock"].set("boot", "an earlier one");
  StateFile(centre.folder().path("state")).write(reboot);

  const LiveSite aspen(school("aspen", link));
  centre.start();
  ASSERT_TRUE(eventually([&] { return centre.status()["pending"].size() == 0; }));
  EXPECT_THAT(centre.errors(), HasSubstr("fleet.declare was dropped"));
  centre.emit("all-clear/aspen");
  EXPECT_TRUE(has_logged(aspen, {"all-clear live"}));
}
#endif

TEST_F(Fleet, ACommandThatIsLateRepeatedOrGarbledDoesNothing) {
  const Subscriber commands(broker, "belfry/aspen/command", "%p");
  centre.emit("lockdown/aspen");
  const Value first = json(commands.wait_for(1).at(0));
  ASSERT_TRUE(has_logged(aspen, {"lockdown live"}));
  const Subscriber replies(broker, "belfry/aspen/reply", "%p");
  const auto with = [&](const char* id, const char* key, const Value& value) {
    Value changed = first;
    changed.set("id", id);
    changed.set(key, value);
    return to_json(changed);
  };
  broker.publish_each("belfry/aspen/command",
                      {"{", "7", R"({"id":1})", to_json(first), with("late", "until_ms", 1),
                       with("other", "boot", "an earlier one")});
  EXPECT_TRUE(
      eventually([&] { return testing::Value(replies.messages(), Contains(HasSubstr("other"))); }));
  EXPECT_THAT(replies.messages(), Contains(HasSubstr(R"("late","outcome":"retry")")));
  EXPECT_THAT(aspen.logged(), ElementsAre("lockdown live"));
}

TEST_F(Fleet, NonsenseFromASiteCostsOnlyItselfAndASiteCanBeRetired) {
  for (const char* kind : {"health", "alarms", "signal", "reply"}) {
    broker.publish_each(
        std::string("belfry/odd/") + kind,
        {"{", "7", "[7,{}]",
         R"({"online":true,"every_ms":9223372036854775807,"uptime_ms":-9223372036854775807,"faults":[1]})"});
  }
  broker.publish("belfry/odd/alarms", R"({"alarms":[7,{},{"name":"**","priority":"normal"}]})");
  ASSERT_TRUE(shows(centre, {"routine/odd/**"}));
  aspen.emit("press/1");
  broker.publish("belfry/odd/health", "");
  EXPECT_TRUE(shows(centre, {"urgent/aspen/help:1"}));
  EXPECT_EQ(centre.status()["devices"]["fleet"]["restarts"], 0);
}

// The shipped configuration, with only its places changed.
class Backbone : public testing::Test {
 protected:
  void certify(const std::string& name) const {
    Command command{"openssl",
                    "req",
                    "-x509",
                    "-newkey",
                    "ec",
                    "-pkeyopt",
                    "ec_paramgen_curve:P-256",
                    "-noenc",
                    "-subj",
                    "/CN=" + name,
                    "-addext",
                    "subjectAltName=IP:127.0.0.1",
                    "-out",
                    files.path(name + ".crt"),
                    "-keyout",
                    files.path(name + ".key")};
    if (name != "fleet-ca") {
      command.insert(command.end(),
                     {"-CA", files.path("fleet-ca.crt"), "-CAkey", files.path("fleet-ca.key"),
                      "-addext", "basicConstraints=CA:FALSE"});
    }
    ASSERT_EQ(run(command).status, 0);
  }
  std::string settings() const {
    for (const char* name : {"fleet-ca", "backbone", "centre", "aspen", "birch"}) certify(name);
    files.write("backbone.acl", shipped("plugins/fleet/mosquitto/backbone.acl"));
    std::string text = shipped("plugins/fleet/mosquitto/backbone.conf");
    text = replaced(text, "per_listener_settings true", "");
    text = replaced(text, "listener 8883", "listener " + port + " 127.0.0.1");
    text = replaced(text, "/etc/mosquitto/certs", files.path());
    return replaced(text, "/etc/mosquitto/conf.d", files.path());
  }
  std::string link(const std::string& name) const {
    return "url = 'mqtts://127.0.0.1:" + port + "'\nca = '" + files.path("fleet-ca.crt") +
           "'\ncert = '" + files.path(name + ".crt") + "'\nkey = '" + files.path(name + ".key") +
           "'\n";
  }

  const Folder files;
  const std::string port = std::to_string(free_port());
};

TEST_F(Backbone, LetsASiteSpeakOnlyForItselfAndQueuesItsSignals) {
  Mosquitto broker(settings());
  LiveSite centre(district(link("centre")));
  const LiveSite aspen(school("aspen", link("aspen")));
  ASSERT_TRUE(sees(centre, "aspen", true));
  const Subscriber everything(broker, "belfry/#", "%t");
  for (const char* topic : {"belfry/aspen/alarms", "belfry/aspen/command", "belfry/birch/alarms"}) {
    ASSERT_EQ(
        run({"mosquitto_pub", "-h", "127.0.0.1", "-p", port, "--cafile", files.path("fleet-ca.crt"),
             "--cert", files.path("birch.crt"), "--key", files.path("birch.key"), "-q", "1", "-t",
             topic, "-m", R"({"alarms":[{"name":"made-up","priority":"low"}]})"})
            .status,
        0);
  }
  EXPECT_TRUE(shows(centre, {"routine/birch/made-up"}));
  EXPECT_THAT(everything.messages(), Not(Contains("belfry/aspen/command")));
  EXPECT_THAT(centre.events("fleet/aspen/alarm/"), IsEmpty());
  centre.emit("lockdown/aspen");
  EXPECT_TRUE(has_logged(aspen, {"lockdown live"}));

  // Signals for a centre that is away are queued, before and after a restart of the broker.
  centre.stop();
  const auto send = [&](const char* field) {
    aspen.emit("door/gym", {field});
    EXPECT_TRUE(eventually([&] { return aspen.status()["pending"].size() == 0; }));
  };
  send("site=first");
  broker.stop();
  broker.start();
  send("site=second");
  centre.start();
  EXPECT_TRUE(eventually([&] { return centre.events("fleet/aspen/signal").size() == 2; }));
}

TEST(FleetPack, HasItsMistakesNamed) {
  const Result result = check_pack(R"([device.up]
type = "uplink"
url = "127.0.0.1"
site = "north/aspen"
prefix = "a/#"
[device.fleet]
type = "fleet"
url = "127.0.0.1"
sites = ["aspen"]
[[rule]]
id = "typo"
on = "go"
do = [{ action = "fleet.command", to = "apsen", name = "lockdown" }]
)");
  EXPECT_THAT(result.err, testing::ContainsRegex(":4:.*a site's name has"));
  EXPECT_THAT(result.err, testing::ContainsRegex(":5:.*the prefix"));
  EXPECT_THAT(result.err, testing::ContainsRegex(":13:.*apsen.* is not in"));
}

}  // namespace
}  // namespace belfry::test
