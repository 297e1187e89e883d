#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>

#include "store/journal_reader.hpp"
#include "store/state_file.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* once_a_day = R"(
rule = [{ id = "r", on = "press/*", recency = { type = "device", period = "1d" }, do = { action = "log", text = "{signal}" } }])";

Value oldest(const Folder& folder, const char* kind) {
  const Value question =
      Value::object({{"say", "log"}, {"after", 0}, {"limit", 1}, {"kind", kind}});
  return read_journal(folder.path(), question).items()[0]["id"];
}

TEST(Journal, IsBoundedAndAFloodPushesOutOnlyItsOwnKind) {
  const Folder folder;
  StateFile file(folder.path());
  const WallTime now{std::chrono::days(20000)};
  const std::string megabyte = to_json(Value::object({{"text", std::string(1 << 20, 'x')}}));
  file.write({{},
              {},
              {{1, now, Section::notable, "note", 0, "{}"},
               {2, now, Section::routine, "event", 0, "{}"}}});
  for (int64_t id = 3; id < 43; ++id)
    file.write({{}, {}, {{id, now, Section::errors, "error", 0, megabyte}}});
  EXPECT_EQ(oldest(folder, "note"), 1);
  EXPECT_EQ(oldest(folder, "event"), 2);
  EXPECT_EQ(oldest(folder, "error"), 27) << "16 MiB of errors are kept";

  const WallTime later = now + std::chrono::days(31);
  file.write({{},
              {},
              {{50, later, Section::notable, "note", 0, "{}"},
               {51, later, Section::routine, "event", 0, "{}"}}});
  EXPECT_EQ(oldest(folder, "note"), 1);
  EXPECT_EQ(oldest(folder, "event"), 51);
}

TEST(StateFile, ADamagedOneIsSetAsideWhole) {
  LiveSite site(once_a_day);
  site.stop();
  const std::string damaged(5000, 'x');
  site.folder().write("state/state.db", damaged);
  site.start();
  site.emit("press/a");
  EXPECT_THAT(site.logged(), ElementsAre("press/a"));
  EXPECT_THAT(site.errors(), HasSubstr("damaged-1.db"));
  EXPECT_EQ(read_file(site.folder().path("state/damaged-1.db")), damaged);
}

TEST(StateFile, DamageToTheJournalLosesNoState) {
  LiveSite site(once_a_day);
  site.emit("press/a");
  site.stop();
  const std::string path = site.folder().path("state/state.db");
  const int64_t page =
      Database(path, false)
          .integer("SELECT rootpage FROM sqlite_schema WHERE name = 'journal_routine'");
  site.folder().write("state/state.db", read_file(path).replace(
                                            static_cast<size_t>(page - 1) * 1024, 1024, 1024, 'x'));
  for (int start = 0; start < 2; ++start) {
    site.start();
    site.emit("press/a");
    EXPECT_THAT(site.logged(), ElementsAre());
    site.stop();
  }
  EXPECT_TRUE(fs::exists(site.folder().path("state/damaged-1.db")));
}

TEST(StateFile, OneFromANewerBelfryIsLeftAlone) {
  LiveSite site(once_a_day);
  site.stop();
  Database(site.folder().path("state/state.db"), false).run_script("PRAGMA user_version = 99");
  const Result result = site.command({"run", site.folder().path("site.toml")});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("from a newer belfry"));
}

TEST(StateFile, IsPrivateAndLockedAgainstASecondBelfry) {
  LiveSite site(once_a_day);
  site.emit("press/a");
  EXPECT_THAT(site.command({"run", site.folder().path("site.toml")}).err,
              HasSubstr("another belfry is running"));
  EXPECT_EQ(site.status()["pid"], site.process().pid());
  for (const auto& entry : fs::directory_iterator(site.folder().path("state"))) {
    EXPECT_EQ(entry.status().permissions() & fs::perms::others_all, fs::perms::none)
        << entry.path();
  }
}

void limit_files(LiveSite& site, rlim_t bytes) {
  const rlimit limit{bytes, RLIM_INFINITY};
  ASSERT_EQ(prlimit(site.process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
}

TEST(FailingDisk, ConfirmsNothingToASourceUntilItHasCaughtUp) {
  LiveSite site(R"(device.p.type = "puppet"
    rule = [
      { id = "ask", on = "go", do = { action = "p.act", how = "receipt" } },
      { id = "note", on = "p/{what}", do = { action = "set", point = "{what}", value = true } },
    ])");
  site.emit("stored");
  limit_files(site, 1024);
  site.command({"emit", "go"});
  ASSERT_TRUE(eventually([&] { return site.point("asks") == true; }));
  site.command({"emit", "a/failed/commit/later"});
  EXPECT_TRUE(site.point("stored").is_null());
  limit_files(site, RLIM_INFINITY);
  EXPECT_TRUE(eventually([&] { return site.point("stored") == true; }));
}

TEST(FailingDisk, StopsNoAlertAndIsCaughtUpWith) {
  LiveSite site(once_a_day);
  site.emit("press/a");
  limit_files(site, 1024);
  EXPECT_THAT(site.command({"emit", "press/b"}).err,
              HasSubstr("acted on, but could not be stored"));
  site.command({"emit", "press/b"});
  EXPECT_TRUE(site.status()["store_error"].is_text());

  limit_files(site, RLIM_INFINITY);
  ASSERT_TRUE(eventually([&] { return site.status()["store_error"].is_null(); }));
  site.kill();
  site.start();
  site.emit("press/b");
  EXPECT_THAT(site.logged(), ElementsAre("press/a", "press/b"));
  EXPECT_EQ(site.events("belfry/failed/store").size(), 1U);
}

}  // namespace
}  // namespace belfry::test
