// What an installer meets first: the installed tree, `init`, the shell's help, and systemd.
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

#include <belfry/descriptor.hpp>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Init, WritesASiteThatPassesItsTestsAndRuns) {
  const Folder folder;
  const std::string site = folder.path("new/site");
  ASSERT_EQ(run(belfry_command({"init", site})).status, 0);
  EXPECT_THAT(run(belfry_command({"test", site})).out, HasSubstr("2 passed, 0 failed"));

  const LiveSite live(read_file(site + "/site.toml"));
  live.emit("help/library");
  live.emit("leak/cellar", {"value=true"});
  EXPECT_THAT(live.logged(), ElementsAre("Help is needed in library", "Water in cellar"));
}

TEST(Init, WritesNothingWhereThereIsAPack) {
  for (const char* name : {"site.toml", "Bells.TOML", "tests/site.toml"}) {
    const Folder folder;
    const std::string file = folder.write(name, "# mine");
    const Result result = run(belfry_command({"init", folder.path()}));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(std::string(name) + " is there already"));
    EXPECT_EQ(read_file(file), "# mine");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }
}

TEST(Install, GivesATreeThatRunsAfterItIsMoved) {
  const Folder folder;
  const Result installed = run({CMAKE, "--install", BUILD_FOLDER, "--prefix", folder.path("old")});
  ASSERT_EQ(installed.status, 0) << installed.err;
  const std::string tree = folder.path("new place");
  fs::rename(folder.path("old"), tree);
  const std::string belfry = tree + "/bin/belfry";

  ASSERT_EQ(run({belfry, "init", folder.path("site")}).status, 0);
  EXPECT_THAT(run({belfry, "test", folder.path("site")}).out, HasSubstr("2 passed"));
  EXPECT_THAT(run({belfry, "plugins", "recency"}).out, HasSubstr(tree));
  for (const auto& entry : fs::recursive_directory_iterator(tree)) {
    EXPECT_FALSE(fs::exists(BUILD_FOLDER "/test-plugins" / entry.path().filename())) << entry;
    EXPECT_NE(entry.path().extension(), ".o") << entry;
  }
  EXPECT_THAT(read_file(tree + "/share/man/man1/belfry.1"),
              HasSubstr(R"(\fBbelfry run\fR \fISITE\fR [\fB\-\-state\fR \fIDIR\fR])"));
  for (const auto& program : fs::directory_iterator(tree + "/bin")) {
    const std::string name = program.path().filename();
    EXPECT_TRUE(fs::exists(fs::path(tree) / "share/man/man1" / (name + ".1"))) << name;
  }
  EXPECT_TRUE(json(read_file(tree + "/share/belfry/pack.schema.json"))["definitions"].is_object());

  folder.write("new place/share/belfry/packages", "dmx belfry-lights\n");
  EXPECT_THAT(run({belfry, "check", folder.write("a.toml", "device.a.type = 'DMX'")}).err,
              HasSubstr("a.toml:1:17: the device type `DMX` needs the package belfry-lights"));
}

TEST(Completion, BashOffersCommandsAndTheirOwnOptions) {
  const std::string script = run(belfry_command({"completion", "bash"})).out + R"sh(
    COMP_WORDS=(belfry "$@") COMP_CWORD=$#; _belfry; echo -n "${COMPREPLY[*]}")sh";
  const auto offered = [&](Command words) {
    words.insert(words.begin(), {"bash", "-c", script, "bash"});
    return run(words).out;
  };
  EXPECT_EQ(offered({"rese"}), "reset-outputs");
  EXPECT_EQ(offered({"--v"}), "--version");
  EXPECT_EQ(offered({"run", "site", "--st"}), "--state");
  EXPECT_EQ(offered({"log", "--fol"}), "--follow");
  EXPECT_EQ(offered({"check", "--st"}), "");
  EXPECT_EQ(offered({"check", "r"}), "");
  EXPECT_EQ(run(belfry_command({"completion", "csh"})).status, 2);
}

// Stands where systemd does.
class Manager {
 public:
  explicit Manager(bool abstract) : name_((abstract ? "@" : "") + folder_.path("notify")) {
    sockaddr_un address{AF_UNIX, {}};
    const size_t size = offsetof(sockaddr_un, sun_path) + name_.copy(address.sun_path, 107);
    if (abstract) address.sun_path[0] = '\0';
    if (bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) throw_errno(name_);
  }

  Command prefix() const { return {"env", "NOTIFY_SOCKET=" + name_, "WATCHDOG_USEC=1000000"}; }

  bool hears(std::string_view wanted) const {
    return eventually([&] {
      std::array<char, 64> message{};
      const ssize_t size = recv(socket_.get(), message.data(), message.size(), MSG_DONTWAIT);
      return size > 0 && std::string_view(message.data(), size) == wanted;
    });
  }

 private:
  Folder folder_;
  std::string name_;
  Descriptor socket_{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

TEST(Service, TellsSystemdHowItIsAndKeepsThatFromPlugins) {
  const Manager manager(false);
  LiveSite site("device.a.type = 'puppet'", manager.prefix());
  ASSERT_TRUE(manager.hears("READY=1"));
  EXPECT_TRUE(manager.hears("WATCHDOG=1") && manager.hears("WATCHDOG=1"));
  ASSERT_TRUE(eventually([&] { return site.online("a"); }));
  const std::string variables = read_file("/proc/" + std::to_string(site.pid_of("a")) + "/environ");
  EXPECT_THAT(variables, HasSubstr("PATH="));
  EXPECT_THAT(variables, Not(HasSubstr("NOTIFY_SOCKET")));
  site.stop();
  EXPECT_TRUE(manager.hears("STOPPING=1"));
}

TEST(Service, GoesOnFeedingTheWatchdogAfterRestartingItself) {
  const Manager manager(true);
  const LiveSite site(
      R"(rule = [{ id = "a", on = "go", require = "moody", do = { action = "log", text = "a" } }])",
      manager.prefix());
  ASSERT_TRUE(manager.hears("READY=1"));
  EXPECT_EQ(site.command({"emit", "go", "ms=3600000"}).status, 1);
  EXPECT_TRUE(manager.hears("READY=1") && manager.hears("WATCHDOG=1"));
}

}  // namespace
}  // namespace belfry::test
