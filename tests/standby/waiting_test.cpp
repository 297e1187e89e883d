// A host that stands by: its commands, its service manager and its link.
#include "standby/pair.hpp"

namespace belfry::test {
namespace {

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
