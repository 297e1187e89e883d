// The whole way: SIPp dials through Kamailio, and a speaker, a Modbus relay and two phones act.
#include <fmt/format.h>

#include "peers/web_server.hpp"
#include "plugins/sip/peers.hpp"

namespace belfry::test {
namespace {

using namespace testing;

constexpr const char* pack = R"(
[device.phones]
type = "sip"
listen = "127.0.0.1:{sip}"
register = {{ server = "127.0.0.1:{pbx}", user = "700", password = "{password}" }}

[device.pa]
type = "paging"
zones.all = {{ address = "{speaker}" }}

[device.doors]
type = "modbus"
url = "tcp://127.0.0.1:{relay}"
timeout = "20s"
points.lock = {{ coil = 2 }}

{sms}
[[rule]]
id = "lockdown"
on = "phones/dial/*99/*"
priority = "emergency"
recency = {{ type = "single", period = "10m" }}
do = [
  {{ action = "pa.page", zone = "all", tone = "beep", say = "Lockdown. Lock the doors.", background = true }},
  {{ action = "doors.set", output = "lock", value = true, background = true }},
  {{ action = "sms.send", to = ["+15550123", "+15550124"], text = "Lockdown from {{caller}}" }},
]
)";

TEST(Lockdown, ADialCodeGivesAPageARelayAndATextAndASecondCallGivesNone) {
  const Folder folder;
  const int relay_port = free_port();
  const Process relay({"/usr/bin/python3", std::string(TEST_FOLDER) + "/../plugins/modbus/units.py",
                       "tcp", std::to_string(relay_port), folder.path("control")});
  const SmsGateway gateway;
  const Ear speaker;
  Pbx pbx;
  pbx.start();
  ASSERT_TRUE(eventually([&] { return listening(relay_port); })) << relay.err();
  LiveSite site(fmt::format(pack, fmt::arg("sip", free_port()), fmt::arg("pbx", pbx.port()),
                            fmt::arg("password", Pbx::password),
                            fmt::arg("speaker", speaker.address()), fmt::arg("relay", relay_port),
                            fmt::arg("sms", gateway.device())));
  ASSERT_TRUE(pbx.has("700"));

  ASSERT_TRUE(sipp_dials("*99", pbx.port()));
  await_done(site, 4);
  const Audio page = decode(speaker.payload());
  EXPECT_THAT(notes(page).at(0), pitch(1000, 400));
  EXPECT_TRUE(says(page, "Lockdown. Lock the doors."));
  EXPECT_THAT(column(gateway.texts(), "To"), UnorderedElementsAre("+15550123", "+15550124"));
  EXPECT_THAT(column(gateway.texts(), "Body"), Each("Lockdown from 201"));

  // A call ends only after its event is stored, and so after any action that it starts.
  const size_t packets = speaker.count();
  ASSERT_TRUE(sipp_dials("*99", pbx.port()));
  site.kill();
  site.start();
  ASSERT_TRUE(eventually([&] { return site.online("phones"); }));
  ASSERT_TRUE(sipp_dials("*99", pbx.port()));

  EXPECT_TRUE(eventually([&] { return site.events("phones/dial/*99/201").size() == 3; }));
  EXPECT_THAT(site.journal("action"), SizeIs(4));
  EXPECT_EQ(speaker.count(), packets);
  EXPECT_THAT(gateway.texts(), SizeIs(2));
  const std::string requests = relay.out();
  EXPECT_THAT(split(requests, '\n'), Contains("1 coil 2 = 1").Times(1));
}

}  // namespace
}  // namespace belfry::test
