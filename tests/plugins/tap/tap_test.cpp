#include <gmock/gmock.h>

#include "peers/peer.hpp"

namespace belfry::test {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::Not;

class Terminal : public Peer {
 public:
  explicit Terminal(const std::string& settings = "{}")
      : Peer(TEST_FOLDER "/terminal.py", settings),
        url_(json(settings)["tcp"].boolean() ? "tcp://127.0.0.1:" + std::to_string(port())
                                             : tty()) {}

  std::string pack(const std::string& action = "", const std::string& options = "") const {
    return "[device.pagers]\ntype = 'tap'\nurl = '" + url_ + "'\n" + options +
           on_go("action = 'pagers.send', to = '{to ?? 123}', text = '{text}'," + action);
  }

 private:
  std::string url_;
};

TEST(Tap, SendsAPageOverASerialPortAndLogsOff) {
  const Terminal terminal(R"({"password": "000000"})");
  const LiveSite site(terminal.pack("", "password = '000000'"));
  terminal.await("logoff");
  site.emit("go", {"text=ABC"});
  await_done(site);
  // 2 + (49 + 50 + 51) + 13 + (65 + 66 + 67) + 13 + 3 = 0x17B
  EXPECT_THAT(terminal.records("block"), ElementsAre("\002123\rABC\r\00317;\r"));
  terminal.await("logoff", 2);
  EXPECT_EQ(site.errors(), "");
}

TEST(Tap, TextStaysTextAtAnyLength) {
  const Terminal terminal(R"({"tcp": true, "parity": true, "terse": true})");
  const LiveSite site(terminal.pack());
  std::vector<std::string> expected{"Zoe's cafe: 5C ?   999 forged "};
  site.emit("go", {"text=Zoë’s café: 5°C 🔥\r\x03\x02"
                   "999\rforged\x04"});
  for (const size_t size : {244, 245, 246, 1000}) {
    site.emit("go", {"text=" + expected.emplace_back(size, 'x')});
  }
  EXPECT_EQ(column(terminal.await("page", expected.size()), "text"), expected);
  site.emit("go", {"text=" + std::string(1001, 'x')});
  site.emit("go", {"to=1\r2", "text=x"});
  EXPECT_THAT(await_failures(site, 2),
              ElementsAre(HasSubstr("1,000"), HasSubstr("not a pager id")));
}

TEST(Tap, ResendsABlockAndTellsRejectionsApart) {
  const Terminal terminal(R"({"tcp": true, "answers": [511, "nak", "nak", 512, "goodbye"]})");
  const LiveSite site(terminal.pack("retry = ['0.1s', '0.2s']"));
  site.emit("go", {"text=unknown pager"});
  EXPECT_THAT(await_failures(site), ElementsAre(HasSubstr("511 Not now")));
  site.emit("go", {"text=Bed 12"});
  await_done(site);
  EXPECT_THAT(column(terminal.records("page"), "text"), ElementsAre("Bed 12"));
  EXPECT_EQ(terminal.records("block").size(), 6);
  EXPECT_THAT(site.errors(), testing::ContainsRegex("512 Not now.*hung up: 506"));
}

TEST(Tap, EndsASessionThatWasLeftOpen) {
  const Terminal terminal(R"({"in_session": true})");
  const LiveSite site(terminal.pack());
  site.emit("go", {"text=Bed 12"});
  EXPECT_THAT(column(terminal.await("page"), "text"), ElementsAre("Bed 12"));
}

TEST(Tap, StopsWhileTheTerminalHangs) {
  const Terminal terminal(R"({"answers": ["hang"]})");
  LiveSite site(terminal.pack());
  site.emit("go", {"text=Bed 12"});
  terminal.await("block");
  site.stop();
}

TEST(Tap, NoticesALostTerminalAndPagesWhenItIsBack) {
  Terminal terminal(R"({"tcp": true})");
  const LiveSite site(terminal.pack("", "probe = '1s'"));
  terminal.await("logoff");
  terminal.stop();
  await_offline(site, "pagers", "Connection refused");
  site.emit("go", {"text=Bed 12"});
  terminal.start();
  EXPECT_THAT(column(terminal.await("page"), "text"), ElementsAre("Bed 12"));
}

TEST(Tap, IsOfflineWithAWrongPassword) {
  const Terminal terminal(R"({"password": "000000"})");
  const LiveSite site(terminal.pack("", "password = 'hunter'"));
  await_offline(site, "pagers", "refused the logon: 509 Invalid password");
  EXPECT_THAT(site.command({"log"}).out, Not(HasSubstr("hunter")));
}

TEST(Tap, CheckFindsMistakes) {
  expect_refused("[device.p]\ntype = 'tap'\nurl = 'tcp://127.0.0.1:99999'\nframing = '9X1'",
                 {"from 1 to 65535", "framing must be"});
  expect_refused("[device.p]\ntype = 'tap'\nurl = 'serial:///dev/null'\nframing = '8-n-1'" +
                     on_go("action = 'p.send', to = '12;3', text = 'x'"),
                 {"not a pager id"});
}

}  // namespace
}  // namespace belfry::test
