#include <gmock/gmock.h>

#include <filesystem>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// A copy of the program with no plugins beside it, and a site with a plugins folder.
class Loader : public testing::Test {
 protected:
  Loader() {
    fs::create_directories(folder_.path("bin"));
    fs::copy_file(PROGRAM, folder_.path("bin/belfry"));
    fs::create_directories(folder_.path("site/plugins"));
  }

  std::string install(const char* plugin) const {
    const std::string path = folder_.path("site/plugins/third_party.so");
    fs::copy_file(plugin, path);
    return path;
  }
  Result check(const std::string& pack = "device.d.type = 'plain_c'") const {
    folder_.write("site/site.toml", pack);
    return run({folder_.path("bin/belfry"), "check", folder_.path("site")});
  }
  const Folder& folder() const { return folder_; }

 private:
  Folder folder_;
};

TEST_F(Loader, TheStockStagesHaveNoBackDoor) {
  const std::string pack = "stage.s = { type = 'single', period = '1m' }";
  EXPECT_THAT(check(pack).err, HasSubstr("unknown stage type `single`"));
  install(RECENCY);
  EXPECT_EQ(check(pack).status, 0);
}

TEST_F(Loader, APluginThatAnyoneMayWriteToIsRefused) {
  const std::string path = install(PLAIN_C);
  EXPECT_EQ(check().status, 0);
  fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
  EXPECT_THAT(check().err, HasSubstr("third_party.so was refused: any user may write to it"));
}

TEST_F(Loader, APluginForANewerHostIsRefusedByName) {
  install(TOO_NEW);
  EXPECT_THAT(check().err, HasSubstr("third_party.so was refused: it needs a newer belfry"));
}

TEST_F(Loader, ALibraryThatIsNoPluginIsRefusedByName) {
  install(NO_PLUGIN);
  EXPECT_THAT(check().err, HasSubstr("third_party.so was refused: it is no belfry plugin"));
}

TEST_F(Loader, AFileThatIsNoLibraryHurtsOnlyItself) {
  folder().write("site/plugins/a.so", "text");
  EXPECT_THAT(check().err, testing::ContainsRegex("a.so was refused: .*not a shared library"));
  install(PLAIN_C);
  EXPECT_EQ(check().status, 0);
}

TEST(Isolation, ADevicesLibraryEntersTheHostOnlyOnRequest) {
  for (const bool isolate : {true, false}) {
    LiveSite site("device.c = { type = 'plain_c', isolate = " + to_json(isolate) + R"( }
      rule = [{ id = "r", on = "go", do = { action = "c.echo", name = "heard" } }])");
    site.emit("go");
    ASSERT_TRUE(eventually([&] { return site.events("c/heard").size() == 1; }));
    const std::string mapped = read_file("/proc/" + std::to_string(site.process().pid()) + "/maps");
    EXPECT_EQ(mapped.find("plain_c.so") == std::string::npos, isolate);
  }
}

}  // namespace
}  // namespace belfry::test
