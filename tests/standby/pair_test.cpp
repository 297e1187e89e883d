// Two real belfrys under real keepalived.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "standby/two_hosts.hpp"

namespace belfry::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* small_pack = R"(
device.p = { type = "puppet" }
points.oven = 20
[[alarm]]
id = "panic"
raise = { on = "panic/{room}" }
hold = { "p/{room}" = "clear" }
steps = [{ do = [{ action = "log", text = "help {room}" }] }]
[[alarm]]
id = "no-standby"
raise = { on = "belfry/standby/state", if = "value != 'ready'" }
[[alarm]]
id = "hot"
raise = { on = "oven", if = "value > 50" }
hold = { "p/fan{value}" = "clear" }
[[alarm]]
id = "call"
raise = { on = "call/{bed}" }
clear = { on = "reset" }
[[alarm]]
id = "was-hot"
raise = { on = "oven", if = "value > 50" }
latch = true
[[alarm]]
id = "leak"
raise = { on = "leak" }
clear = { on = "dry" }
[[rule]]
id = "heat"
on = "heat"
do = [{ action = "set", point = "oven", value = 90 }]
[[rule]]
id = "door"
on = "door"
do = [{ action = "p.pulse", output = "door", for = "1h" }]
[[rule]]
id = "later"
on = "later"
do = [{ action = "wait", for = "1h" }, { action = "log", text = "late" }]
)";

std::vector<std::string> logged(const Machine& machine) {
  std::vector<std::string> texts;
  for (const Value& entry : machine.journal("action")) {
    if (entry["action"] == "log") texts.push_back(entry["with"]["text"].string());
  }
  return texts;
}

// One field of each event with this signal, as text.
std::vector<std::string> heard(const Machine& machine, const char* signal, const char* field) {
  std::vector<std::string> all;
  for (const Value& event : machine.journal("event")) {
    if (event["signal"] == signal) all.push_back(to_text(event["fields"][field]));
  }
  return all;
}

bool comes_to_have(const Machine& machine, const std::string& alarm) {
  return eventually([&] { return !machine.alarm(alarm).is_null(); });
}

bool becomes_active(const Machine& machine) {
  return eventually([&] { return machine.active(); });
}

bool signals(const Machine& machine, const char* state) {
  return eventually(
      [&] { return machine.status()["points"]["belfry/standby/state"]["value"] == state; });
}

void boot(Machine& machine) {
  machine.power_on();
  machine.start_belfry();
  machine.start_keepalived();
}

void stop(std::optional<Process>& process) {
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait(), 0) << process->err();
}

constexpr const char* escalating_pack = R"(
[device.bus]
type = "mqtt"
url = "192.168.1.1"
subscribe = ["in/#"]
outputs = { door = { topic = "out/door" }, horn = { topic = "out/horn" } }
[[alarm]]
id = "fall"
raise = { on = "bus/in/fall" }
hold = { "bus/horn" = "ack" }
steps = [
  { do = [{ action = "bus.publish", topic = "out/page", payload = "nurse" }] },
  { after = "6s", do = [{ action = "bus.publish", topic = "out/page", payload = "manager" }] },
  { after = "1h", do = [{ action = "bus.publish", topic = "out/page", payload = "owner" }] },
]
[[alarm]]
id = "leak"
raise = { on = "leak" }
clear = { on = "dry" }
[[rule]]
id = "bell"
on = "bus/in/bell"
recency = { type = "single", period = "1h" }
do = [{ action = "bus.publish", topic = "out/chime", payload = "ding" }]
[[rule]]
id = "door"
on = "bus/in/door"
do = [
  { action = "bus.pulse", output = "door", for = "5s" },
  { action = "wait", for = "7s" },
  { action = "bus.pulse", output = "door", for = "100ms" },
]
[[rule]]
id = "echo"
on = "bus/in/echo"
do = [{ action = "bus.publish", topic = "out/echo", payload = "{value}" }]
)";

// A broker on the switch, and a witness of all that the site publishes.
class Broker {
 public:
  explicit Broker(const Switch& network)
      : network_(network),
        broker_(network.inside({"mosquitto", "-c",
                                folder_.write("conf",
                                              "user root\nallow_anonymous true\n"
                                              "listener 1883 192.168.1.1\n")})) {
    EXPECT_TRUE(eventually([&] { return publish("out/ready", "yes", "-r"); })) << broker_.err();
    witness_.emplace(network.inside({"mosquitto_sub", "-h", "192.168.1.1", "-v", "-t", "out/#"}));
    EXPECT_TRUE(sees("ready", 1));
  }

  bool publish(const char* topic, const char* payload = "", const char* flag = "--quiet") const {
    return run(network_.inside({"mosquitto_pub", "-h", "192.168.1.1", "-q", "1", flag, "-t", topic,
                                "-m", payload}))
               .status == 0;
  }
  std::vector<std::string> seen(const std::string& name) const {
    const std::string start = "out/" + name + ' ';
    const std::string lines = witness_->out();
    std::vector<std::string> payloads;
    for (const std::string_view line : split(lines, '\n')) {
      if (line.starts_with(start)) payloads.emplace_back(line.substr(start.size()));
    }
    return payloads;
  }
  bool sees(const std::string& name, size_t count) const {
    return eventually([&] { return seen(name).size() >= count; });
  }

 private:
  const Switch& network_;
  Folder folder_;
  Process broker_;
  std::optional<Process> witness_;
};

TEST(Pair, AnEscalationGoesOnWhenTheActiveHostLosesPower) {
  TwoHosts pair(escalating_pack);
  const Broker broker(pair.network);
  pair.start();
  Machine& old = pair.active();
  Machine& heir = pair.other_than(old);
  ASSERT_TRUE(broker.sees("horn", 1));
  for (const char* topic : {"in/bell", "in/door", "in/fall"}) broker.publish(topic);
  ASSERT_TRUE(broker.sees("chime", 1) && broker.sees("door", 1) && broker.sees("page", 1));
  // Once only the door's wait is left, all that went before has been answered.
  ASSERT_TRUE(eventually([&] { return old.status()["pending"].size() == 1; }));
  old.emit("leak");
  EXPECT_EQ(old.command({"ack", "leak", "--by", "Ada"}).status, 0);
  ASSERT_TRUE(eventually([&] { return heir.alarm("leak")["acknowledged"].boolean(); }));
  EXPECT_THAT(heir.journal("action"), IsEmpty());

  old.power_off();
  broker.publish("in/bell");
  broker.publish("in/echo", "sent to nobody");
  ASSERT_TRUE(broker.sees("page", 2) && broker.sees("door", 4) && broker.sees("echo", 1));
  EXPECT_TRUE(heir.holds_address());
  EXPECT_THAT(heard(heir, "belfry/standby/takeover", "from"), ElementsAre(old.address()));
  EXPECT_TRUE(signals(heir, "missing"));
  EXPECT_EQ(heir.alarm("leak")["by"], "Ada");
  // The clocks are three hours apart, and neither host takes that for the time that it was down.
  EXPECT_THAT(heir.alarm("fall")["elapsed_ms"].integer(),
              testing::AllOf(testing::Ge(6000), testing::Lt(180'000)));
  EXPECT_THAT(broker.seen("door"), ElementsAre("ON", "OFF", "ON", "OFF"));
  EXPECT_EQ(broker.seen("horn").back(), "ON");

  // The old host still has the alarm, and must not bring it back.
  EXPECT_EQ(heir.command({"ack", "fall"}).status, 0);
  boot(old);
  pair.settle();
  EXPECT_TRUE(heir.active());
  EXPECT_TRUE(old.alarm("fall").is_null());
  EXPECT_TRUE(heir.alarm("fall").is_null());
  EXPECT_THAT(broker.seen("page"), ElementsAre("nurse", "manager"));
  EXPECT_THAT(broker.seen("chime"), ElementsAre("ding"));
  EXPECT_EQ(broker.seen("horn").back(), "OFF");
}

TEST(Pair, BothAlertInASplitAndWhatTheLoserKnewIsKept) {
  TwoHosts pair(small_pack);
  pair.start();
  for (const char* signal : {"panic/before", "panic/answered"}) pair.active().emit(signal);
  ASSERT_TRUE(comes_to_have(pair.other_than(pair.active()), "panic/answered"));

  pair.network.shell("ip link set port1 nomaster");
  ASSERT_TRUE(becomes_active(pair.first) && becomes_active(pair.second));
  ASSERT_TRUE(
      eventually([&] { return pair.first.holds_address() && pair.second.holds_address(); }));
  // Of two that claim the address, keepalived keeps the one whose own is higher.
  Machine& loser = pair.first;
  Machine& winner = pair.second;
  for (const char* signal : {"panic/west", "later", "heat", "leak"}) loser.emit(signal);
  EXPECT_EQ(loser.command({"ack", "leak", "--by", "Ada"}).status, 0);
  // The winner answers one call before the loser hears it again, and another long after.
  winner.emit("call/again");
  loser.emit("call/once");
  EXPECT_EQ(winner.command({"ack", "call"}).status, 0);
  winner.emit("call/once");
  std::this_thread::sleep_for(2s);  // more than their clocks differ
  loser.emit("call/again");
  EXPECT_EQ(winner.command({"ack", "call/once"}).status, 0);
  winner.emit("panic/east");
  EXPECT_EQ(winner.command({"ack", "panic/answered"}).status, 0);
  EXPECT_THAT(logged(loser), Contains("help west"));
  EXPECT_THAT(logged(winner), Contains("help east"));
  EXPECT_TRUE(comes_to_have(loser, "no-standby") && comes_to_have(winner, "no-standby"));

  pair.network.shell("ip link set port1 master lan");
  pair.settle();
  ASSERT_TRUE(winner.active());
  ASSERT_TRUE(comes_to_have(winner, "panic/west") && comes_to_have(loser, "panic/west"));
  for (const Machine* machine : {&winner, &loser}) {
    EXPECT_FALSE(machine->alarm("panic/before").is_null());
    EXPECT_FALSE(machine->alarm("panic/east").is_null());
    EXPECT_TRUE(machine->alarm("panic/answered").is_null());
  }
  EXPECT_THAT(logged(winner), Contains("help west").Times(1));
  EXPECT_EQ(winner.alarm("leak")["by"], "Ada");
  EXPECT_EQ(winner.alarm("call/again")["acknowledged"], false);
  EXPECT_EQ(winner.alarm("call/once")["acknowledged"], true);
  // The winner reads the oven as cold.
  EXPECT_THAT(heard(winner, "belfry/standby/disputed", "other"), ElementsAre("90"));
  EXPECT_EQ(winner.alarm("was-hot")["latched"], true);
  EXPECT_THAT(heard(winner, "belfry/standby/lost", "rule"), ElementsAre("later", "hot"));
  EXPECT_THAT(heard(winner, "belfry/standby/merged", ""), testing::SizeIs(1));
  // Each held output is set again, in case the loser had turned it off or left it on.
  EXPECT_TRUE(eventually([&] {
    const auto outputs = heard(winner, "p/set", "output");
    return std::ranges::count(outputs, "east") == 2 && std::ranges::count(outputs, "west") != 0 &&
           std::ranges::count(outputs, "fan90") != 0;
  }));
  EXPECT_TRUE(eventually([&] { return winner.alarm("no-standby").is_null(); }));
}

TEST(Pair, AHostWhoseCableIsPulledStillAlerts) {
  TwoHosts pair(small_pack);
  pair.start();
  Machine& cut_off = pair.active();
  cut_off.plug(false);
  ASSERT_TRUE(becomes_active(pair.other_than(cut_off)));
  EXPECT_TRUE(signals(cut_off, "missing"));
  EXPECT_FALSE(cut_off.holds_address());
  EXPECT_TRUE(cut_off.emit("panic/hall"));
  EXPECT_THAT(logged(cut_off), ElementsAre("help hall"));

  // It dies in a pulse that only it knows of.
  cut_off.emit("door");
  cut_off.belfry.reset();
  cut_off.plug(true);
  cut_off.start_belfry();
  pair.settle();
  const Machine& heir = pair.other_than(cut_off);
  EXPECT_TRUE(comes_to_have(heir, "panic/hall"));
  EXPECT_TRUE(eventually([&] {
    return std::ranges::any_of(heir.journal("action"), [](const Value& it) {
      return it["with"] == json(R"({"output": "door", "value": false})");
    });
  }));
}

TEST(Pair, APlannedSwitchOverLosesNothing) {
  TwoHosts pair(small_pack);
  pair.start();
  size_t raised = 0;
  for (const bool by_keepalived : {true, false}) {
    Machine& old = pair.active();
    Machine& heir = pair.other_than(old);
    (by_keepalived ? old.keepalived : old.belfry)->signal(SIGTERM);
    std::vector<std::string> confirmed;
    for (std::string name; old.emit(name = "panic/" + std::to_string(++raised));) {
      confirmed.push_back(name);
      std::this_thread::sleep_for(10ms);
    }
    ASSERT_TRUE(becomes_active(heir));
    for (const std::string& name : confirmed) EXPECT_FALSE(heir.alarm(name).is_null()) << name;
    EXPECT_THAT(heard(heir, "belfry/standby/merged", ""), IsEmpty());
    EXPECT_EQ((by_keepalived ? old.keepalived : old.belfry)->wait(), 0);
    by_keepalived ? old.start_keepalived() : old.start_belfry();
    pair.settle();
  }
  EXPECT_GT(raised, 2U);
}

TEST(Pair, TheOtherTakesOverFromABelfryThatDiesOrHangs) {
  const Folder shared;
  const std::string line = shared.path("line");
  TwoHosts pair("device.lamp = { type = 'lamp', file = '" + line + "' }\n" + small_pack);
  pair.start();
  const auto fail = [&](bool of_site, int signal) -> Machine& {
    Machine& old = pair.active();
    Machine& heir = pair.other_than(old);
    const std::string alarm = "panic/" + std::to_string(signal + (of_site ? 100 : 0));
    old.emit(alarm);
    EXPECT_TRUE(comes_to_have(heir, alarm));
    const auto site = static_cast<pid_t>(old.status()["pid"].integer());
    kill(of_site ? site : old.belfry->pid(), signal);
    EXPECT_TRUE(becomes_active(heir));
    EXPECT_FALSE(heir.alarm(alarm).is_null());
    EXPECT_TRUE(
        eventually([&] { return read_file(fmt::format("/proc/{}/cmdline", site)).empty(); }));
    return old;
  };

  fail(true, SIGKILL);
  pair.settle();
  Machine& hung = fail(true, SIGSTOP);
  pair.settle();
  EXPECT_THAT(hung.command({"log"}).out, HasSubstr("the site hung, and was killed"));
  EXPECT_TRUE(eventually([&] { return read_file(line) == "on"; }));
  fail(false, SIGSTOP).belfry->signal(SIGCONT);
  pair.settle();

  // What the service runs after a stop must leave a line alone that the other host is driving.
  Machine& standby = pair.other_than(pair.active());
  stop(standby.belfry);
  shared.write("line", "the other's");
  EXPECT_EQ(standby.command({"reset-outputs", standby.folder().path("site.toml")}).status, 0);
  EXPECT_EQ(read_file(line), "the other's");
  Machine& last = pair.other_than(standby);
  last.belfry.reset();
  EXPECT_EQ(last.command({"reset-outputs", last.folder().path("site.toml")}).status, 0);
  EXPECT_EQ(read_file(line), "reset");
}

TEST(Pair, OneHostRunsWithoutKeepalived) {
  TwoHosts pair(small_pack);
  for (Machine* machine : {&pair.first, &pair.second}) machine->power_on();
  for (Machine* machine : {&pair.first, &pair.second}) machine->start_belfry();
  ASSERT_TRUE(signals(pair.first, "no keepalived"));
  EXPECT_FALSE(pair.second.active());
  pair.first.emit("panic/hall");

  pair.second.start_keepalived();
  ASSERT_TRUE(becomes_active(pair.second));
  EXPECT_FALSE(pair.first.active());
  EXPECT_FALSE(pair.second.alarm("panic/hall").is_null());

  // One that is killed leaves its address behind, which must not keep the site there.
  pair.first.start_keepalived();
  pair.settle();
  pair.second.keepalived.reset();
  ASSERT_TRUE(becomes_active(pair.first));
  EXPECT_FALSE(pair.second.active());
}

TEST(Pair, AfterBothRebootTheNewerStateIsKept) {
  TwoHosts pair(small_pack);
  pair.first.power_on();
  pair.first.start_keepalived();
  pair.first.start_belfry();
  ASSERT_TRUE(becomes_active(pair.first));
  pair.first.emit("panic/old");
  boot(pair.second);
  pair.settle();
  ASSERT_TRUE(pair.first.active());
  stop(pair.second.belfry);
  pair.second.power_off();
  EXPECT_EQ(pair.first.command({"ack", "panic/old"}).status, 0);
  pair.first.emit("panic/new");
  pair.first.power_off();

  // Only the stale host has keepalived, so that is the one to be chosen.
  for (Machine* machine : {&pair.first, &pair.second}) machine->power_on();
  for (Machine* machine : {&pair.first, &pair.second}) machine->start_belfry();
  pair.second.start_keepalived();
  ASSERT_TRUE(becomes_active(pair.second));
  EXPECT_TRUE(pair.second.alarm("panic/old").is_null());
  EXPECT_FALSE(pair.second.alarm("panic/new").is_null());
}

TEST(Pair, TheStandbyAnswersCommandsAndADifferentPackIsSignalled) {
  TwoHosts pair(small_pack);
  pair.start();
  Machine& active = pair.active();
  Machine& standby = pair.other_than(active);
  active.emit("panic/hall");
  ASSERT_TRUE(comes_to_have(standby, "panic/hall"));
  EXPECT_THAT(standby.command({"status"}).out,
              testing::AllOf(HasSubstr("standing by"), HasSubstr("panic/hall")));
  EXPECT_THAT(active.command({"status"}).out, HasSubstr(standby.address()));
  EXPECT_THAT(standby.command({"ack", "panic"}).err, HasSubstr("standing by"));
  EXPECT_THAT(standby.command({"log"}).out, HasSubstr("standing by for site"));
  EXPECT_THAT(standby.command({"run", standby.folder().path("site.toml")}).err,
              HasSubstr("another belfry is running"));

  // One that hangs holds up nothing, and catches up afterwards.
  standby.belfry->signal(SIGSTOP);
  EXPECT_TRUE(signals(active, "missing"));
  EXPECT_TRUE(active.emit("panic/meanwhile"));
  standby.belfry->signal(SIGCONT);
  EXPECT_TRUE(comes_to_have(standby, "panic/meanwhile") && signals(active, "ready"));

  const auto limit_files = [&](const std::string& size) {
    const std::string pid = std::to_string(standby.belfry->pid());
    EXPECT_EQ(run({"prlimit", "--pid", pid, "--fsize=" + size + ':'}).status, 0);
  };
  limit_files("0");
  active.emit("panic/unstored");
  EXPECT_TRUE(signals(active, "failing disk"));
  limit_files("unlimited");
  EXPECT_TRUE(signals(active, "ready"));

  const std::string pack = read_file(standby.folder().path("site.toml"));
  standby.folder().write("site.toml", pack + "[[rule]");
  EXPECT_EQ(standby.command({"reload"}).status, 1);
  for (const Machine* machine : {&standby, &active}) {
    machine->folder().write("site.toml", pack + "[timer.noon]\nat = '12:00'\n");
    EXPECT_EQ(machine->command({"reload"}).status, 0);
    EXPECT_TRUE(signals(active, machine == &standby ? "different pack" : "ready"));
  }
  EXPECT_THAT(heard(active, "alarm/raised/no-standby", "value"), Contains("different pack"));
}

TEST(Pair, AStandbyTellsSystemdThatItIsReadyAndAlive) {
  TwoHosts pair(small_pack);
  const std::string path = pair.first.folder().path("notify");
  const Process systemd({"socat", "-u", "UNIX-RECV:" + path, "STDOUT"});
  ASSERT_TRUE(eventually([&] { return access(path.c_str(), F_OK) == 0; }));
  pair.first.power_on();
  pair.first.start_belfry({"NOTIFY_SOCKET=" + path, "WATCHDOG_USEC=1000000"});
  const auto told = [&](const char* words) {
    return eventually([&] { return systemd.out().find(words) != std::string::npos; });
  };
  EXPECT_TRUE(told("READY=1WATCHDOG=1WATCHDOG=1"));
  stop(pair.first.belfry);
  EXPECT_TRUE(told("STOPPING=1"));
}

TEST(Pair, OnlyTheOtherHostWithTheKeyGetsTheState) {
  TwoHosts pair(small_pack);
  const std::string key = read_file(pair.first.folder().path("standby.key"));
  pair.first.folder().write("standby.key", "another key, which is just as long as that\n");
  boot(pair.second);
  ASSERT_TRUE(becomes_active(pair.second));
  pair.second.emit("panic/private");
  const auto call = [&](const Command& inside) { return run(inside).out; };
  const Command client{"openssl", "s_client", "-connect", "192.168.1.12:7460"};
  EXPECT_THAT(call(pair.network.inside(client)), HasSubstr("handshake has read 0 bytes"));

  boot(pair.first);
  for (const Machine* machine : {&pair.first, &pair.second}) {
    EXPECT_TRUE(eventually(
        [&] { return machine->status()["standby"]["trouble"].text().ends_with("the same key?"); }));
  }
  EXPECT_THAT(call(pair.first.inside(client)), HasSubstr("Cipher is (NONE)"));
  EXPECT_TRUE(pair.first.alarm("panic/private").is_null());
  EXPECT_THAT(pair.first.belfry->err(), Not(HasSubstr("another key")));

  stop(pair.first.belfry);
  pair.first.folder().write("standby.key", key);
  pair.first.start_belfry();
  EXPECT_TRUE(comes_to_have(pair.first, "panic/private"));
}

TEST(Pair, ACertificateDoesNotStandInForTheKey) {
  TwoHosts pair(small_pack);
  const std::string pem = pair.second.folder().path("own.pem");
  ASSERT_EQ(run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=belfry",
                 "-keyout", pem, "-out", pem})
                .status,
            0);
  for (Machine* machine : {&pair.first, &pair.second}) machine->power_on();
  const Process impostor(
      pair.second.inside({"openssl", "s_server", "-www", "-accept", "7460", "-cert", pem}));
  pair.first.start_belfry();
  EXPECT_TRUE(eventually([&] {
    return pair.first.status()["standby"]["trouble"].text().starts_with(
        "TLS failed (certificate verify failed)");
  }));
}

}  // namespace
}  // namespace belfry::test
