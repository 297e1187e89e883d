// Every secret here holds a canary, which must turn up nowhere; and outside text must stay text.
#include "floods/trial.hpp"
#include "peers/web_server.hpp"
#include "plugins/mqtt/mosquitto.hpp"
#include "plugins/sip/phone.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;

// The keypad's PIN, a wrong guess at it, and the SIM's PIN have only digits.
void expect_no_canary(const std::string& text, const std::string& where) {
  for (const char* canary : {"canary", "73915284", "62804173", "48151623"}) {
    const size_t at = ascii_lower(text).find(canary);
    EXPECT_EQ(at, std::string::npos)
        << where << ": " << text.substr(std::max<size_t>(at, 100) - 100, 200);
  }
}

// All that the commands print about a running site, and what it printed itself.
std::string all_output_of(LiveSite& site) {
  std::vector<Command> commands{{"status"}, {"log", "--all"}, {"log", "--steps"}, {"reload"}};
  for (const Value& event : site.journal("event")) {
    if (event["from"] != "engine")
      commands.push_back({"explain", "--event", to_text(event["event"])});
  }
  std::string all;
  for (Command command : commands) {
    for (int round = 0; round < 2; ++round, command.emplace_back("--json")) {
      const Result result = site.command(command);
      all += result.out + result.err;
    }
  }
  return all + site.process().out() + site.process().err();
}

void expect_private_files(const LiveSite& site) {
  for (const auto& entry : fs::recursive_directory_iterator(site.folder().path("state"))) {
    const auto shared =
        entry.status().permissions() & (fs::perms::group_read | fs::perms::others_read);
    if (entry.is_regular_file() && shared != fs::perms::none)
      expect_no_canary(read_file(entry.path()), entry.path());
  }
}

// {0} is a web server that refuses, {1} a port where nothing listens, and the rest are peers that
// know other passwords.
constexpr const char* devices_with_canaries = R"(
[device]
bus = {{ type = "mqtt", url = "tcp://127.0.0.1:{2}", username = "canary1", password = {{ env = "SECRET" }} }}
web = {{ type = "http", url = "http://me:canary2@127.0.0.1:{0}/canary3?key=canary4", headers.X-Key = "canary5", listen = "127.0.0.1:{3}", token = "canary6" }}
gone = {{ type = "http", url = "http://me:canary7@127.0.0.1:{1}/canary8", username = "me", password = "canary9" }}
by_proxy = {{ type = "http", url = "http://127.0.0.1:{0}/canary10", proxy = "http://me:canary11@127.0.0.1:{1}" }}
odd_proxy = {{ type = "http", url = "http://127.0.0.1:{0}", proxy = "http://me:canary12@127.0.0.1:none" }}
twilio = {{ type = "sms", twilio = {{ account = "AC1", token = "canary13", from = "+15550100", url = "http://me:canary14@127.0.0.1:{0}" }} }}
odd_twilio = {{ type = "sms", twilio = {{ account = "AC1", token = "canary15", from = "+15550100", url = "http://127.0.0.1:{0}", proxy = "gopher://me:canary16@127.0.0.1:{1}" }} }}
modem = {{ type = "sms", modem = "{4}", pin = "48151623" }}
pagers = {{ type = "tap", url = "{5}", password = "canary" }}
mail = {{ type = "email", url = "smtp://127.0.0.1:{6}", username = "ann@example.org", password = "canary17" }}
url_mail = {{ type = "email", url = "smtp://ann:canary18@127.0.0.1:{6}" }}
phones = {{ type = "sip", listen = "127.0.0.1:{7}", register = {{ server = "127.0.0.1:{8}", user = "700", password = "canary19" }} }}

[[rule]]
id = "go"
on = "go"
do = [
  {{ action = "web.request", retry = [] }}, {{ action = "gone.request", retry = [] }},
  {{ action = "by_proxy.request", retry = [] }}, {{ action = "odd_proxy.request", retry = [] }},
  {{ action = "twilio.send", to = "+15550123", text = "x", retry = [] }},
  {{ action = "odd_twilio.send", to = "+15550123", text = "x", retry = [] }},
  {{ action = "mail.send", to = "a@example.org", text = "x", retry = [] }},
  {{ action = "url_mail.send", to = "a@example.org", text = "x", retry = [] }},
]
)";

TEST(Secrets, OfEveryDeviceStayHiddenWhenAllGoesWrong) {
  const WebServer web(R"({"answers": [401, 401, 401, 401]})");
  const int locked = free_port();
  const Mosquitto broker(fmt::format("listener {} 127.0.0.1\nallow_anonymous false", locked));
  const Peer modem(peer_script("sms/modem.py"), R"({"pin": "1111"})");
  const Peer pagers(peer_script("tap/terminal.py"), R"({"password": "other"})");
  const Peer mail(peer_script("email/mail_server.py"), R"({"password": "other"})");
  const int listener = free_port();
  const int sip = free_port();
  Phone registrar(sip);
  const std::string pack = fmt::format(devices_with_canaries, web.port(), free_port(), locked,
                                       listener, modem.tty(), pagers.tty(), mail.port(), sip,
                                       split(registrar.signalling().address(), ':').back());
  LiveSite site(pack, {"env", "SECRET=canary0"});
  registrar.respond(registrar.await("REGISTER"), "401 Unauthorized", "",
                    "WWW-Authenticate: Digest realm=\"pbx\", nonce=\"1\"\r\n");
  site.emit("go");
  await_failures(site, 8);
  await_offline(site, "bus", "refused");
  await_offline(site, "modem", "refused the pin");
  await_offline(site, "pagers", "refused the logon");
  ASSERT_TRUE(eventually([&] { return listening(listener); }));
  for (const char* token : {"canary6", "canary20"}) {
    const std::string url = fmt::format("http://127.0.0.1:{}/press", listener);
    run({"curl", "--noproxy", "*", url + "?a=1&token=" + token});
    run({"curl", "--noproxy", "*", "-H", std::string("Authorization: Bearer ") + token, url});
  }
  EXPECT_THAT(site.events("web/press"), Not(IsEmpty()));

  expect_no_canary(all_output_of(site), "a command");
  const std::string pid = std::to_string(site.process().pid());
  std::string processes = read_file("/proc/" + pid + "/cmdline");
  const Value status = site.status();
  for (const Member& device : status["devices"].members())
    processes += read_file("/proc/" + to_text(device.value["pid"]) + "/cmdline");
  EXPECT_THAT(processes, HasSubstr("url_mail"));
  expect_no_canary(processes, "ps");
  expect_private_files(site);
  site.stop();
  expect_private_files(site);
  EXPECT_THAT(read_file(site.folder().path("state/state.db")),
              AllOf(HasSubstr("canary17"), Not(HasSubstr("canary0"))));
}

TEST(Secrets, ThatAreMistypedAreNotQuoted) {
  const Folder folder;
  for (const char* device : {
           "type = 'mqtt', url = 'tcp://me:canary@127.0.0.1'",
           "type = 'mqtt', url = '127.0.0.1', password = ['canary']",
           "type = 'mqtt', url = '127.0.0.1', pasword = 'canary'",
           "type = 'mqtt', url = '127.0.0.1', password = { value = 'canary' }",
           "type = 'mqtt', url = '127.0.0.1', password = canary",
           R"(type = 'mqtt', url = '127.0.0.1', password = "canary\q")",
           "type = 'modbus', url = 'tcp://me:canary@127.0.0.1:502'",
           "type = 'http', url = 'htp://me:canary@127.0.0.1'",
           "type = 'http', url = 'http://127.0.0.1', headers = 'Key: canary'",
           "type = 'email', url = 'smtp://me:can ary canary@127.0.0.1'",
           "type = 'sms', modem = '/dev/null', pin = 48151623",
           "type = 'sms', modem = '/dev/null', pin = 048151623",
           "type = 'sms', modem = '/dev/null', pin = 48151623481516234815162348151623",
           "type = 'sms', modem = '/dev/null', pin = '48151623x'",
           "type = 'sms', modem = 'tcp://me:canary@127.0.0.1:1'",
           "type = 'tap', url = 'telnet://me:canary@127.0.0.1'",
           R"(type = 'tap', url = '/dev/null', password = "canary\r")",
           "type = 'sip', register = { server = 'sip:700:canary@127.0.0.1', user = '700' }",
       }) {
    const std::string pack = folder.write("site.toml", fmt::format("device.d = {{ {} }}", device));
    const Result result = run(belfry_command({"check", pack}));
    EXPECT_EQ(result.status, 1) << device;
    expect_no_canary(result.out + result.err, device);
  }
}

constexpr const char* pack_with_a_pin = R"pack(
secret.door = { env = "DOOR_PIN", in_tests = "0000" }
alarm = [{ id = "alarm", raise = { on = "phones/dial/**", if = "digits == secret('door')" }, key = [] }]
situation = [{ id = "twice", detect = { count = "phones/dial/**", at_least = 2, name = "last" } }]
rule = [{ id = "open", on = "phones/dial/**", if = "digits == secret('door')", do = [
  { action = "log", text = "opened by {lookup(table ?? 'none', 'door')}" },
  { action = "emit", signal = "again", fields = "{fields}" }, { action = "wait", for = "1h" }] }]
test = [{ steps = [{ signal = "phones/dial/1", fields.digits = "0000", expect = [{ action = "log" }, { action = "emit" }] }] }]
)pack";

TEST(Secrets, AKeypadsPinIsComparedAndNeverShown) {
  const int port = free_port();
  LiveSite site(
      fmt::format(
          "{}device.phones = {{ type = 'sip', listen = '127.0.0.1:{}', allow = '127.0.0.1', "
          "collect.1.digits = 8, confirmation.tone = 'beep' }}",
          pack_with_a_pin, port),
      {"env", "DOOR_PIN=73915284"});
  ASSERT_TRUE(eventually([&] { return site.online("phones"); }));
  size_t calls = 0;
  for (const std::string_view keys : {"62804173", "00000000", "73915284"}) {
    EXPECT_THAT(site.logged(), IsEmpty());
    Phone phone(port);
    ASSERT_EQ(phone.dial(phone.invite("1")), 200);
    for (const char key : keys) phone.press(key - '0');
    ++calls;
    ASSERT_TRUE(eventually([&] { return site.events("phones/").size() == calls; }));
  }
  EXPECT_THAT(site.logged(), ElementsAre("opened by ?"));
  expect_no_canary(all_output_of(site), "a command");
  expect_private_files(site);

  const Result tested = run(belfry_command({"test", site.folder().path("site.toml")}));
  EXPECT_EQ(tested.status, 0) << tested.out << tested.err;
}

TEST(Secrets, ANamedOneIsReadAtEachReloadAndItsLossCostsOnlyItsRule) {
  const Folder folder;
  const std::string pack = fmt::format(R"pack(
secret.pin.file = "{}"
rule = [{{ id = "r", on = "go", do = {{ action = "log", text = "{{n}}", if = "n == secret('pin') or n == 0" }} }}])pack",
                                       folder.write("pin", "1\r\n"));
  LiveSite site(pack);
  const auto try_each = [&] {
    for (const char* field : {"n=0", "n=1", "n=2"}) site.emit("go", {field});
  };
  try_each();
  folder.write("pin", "2");
  EXPECT_EQ(site.reload(pack).status, 0);
  try_each();
  fs::remove(folder.path("pin"));
  EXPECT_THAT(site.reload(pack).err, HasSubstr("cannot read"));
  site.stop();
  site.start();
  try_each();
  EXPECT_THAT(site.logged(), ElementsAre("0", "1", "0", "2", "0"));
}

TEST(Secrets, ANamedOneCannotBeWrittenInThePackOrPutInATemplate) {
  expect_refused(
      R"pack(
secret = { a = "1234", b = { env = "B", file = "b" }, pin.env = "PIN" }
rule = [{ id = "r", on = "go", if = "secret('pim')", do = { action = "log", text = "{secret('pin')}" } }])pack",
      {"must be a table", "either `env` or `file`", "unknown secret `pim`", "belongs in an `if`"});
}

TEST(OutsideText, CannotForgeALineOrDriveATerminal) {
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  const std::string hostile = "\x1B[2J\r\nforged\x7F\u009B\u202E\u2066\u2028\u200F\xFF\xC0\x8A";
  LiveSite site(R"(
device.out.type = "puppet"
alarm = [{ id = "alarm", raise = "go/{n}", hold."out/{n}" = "clear" }]
situation = [{ id = "later", detect.sequence = [{ on = "go/{n}" }, { after = "1h" }] }]
rule = [{ id = "\u001b[2J\nforged", on = "go/{n}", recency = { type = "device", period = "1h" }, do = [
  { action = "log", text = "{a}" }, { action = "set", point = "{n}", value = "{a}" },
  { action = "wait", for = "{a}" }, { action = "out.act", count = "{a}" }, { action = "wait", for = "1h" }] }]
test = [{ name = "\u001b[2J\nforged", steps = [{ signal = "go/\u202e\nforged", fields.a = "\u001b\nforged", expect = [] }] }])");
  for (int i = 0; i < 2; ++i) site.emit("go/" + hostile, {"a=" + hostile, hostile + "=1"});
  ASSERT_TRUE(eventually([&] { return site.errors().find("count") != std::string::npos; }));
  const std::string pack = site.folder().path("site.toml");
  const std::string steps = site.command({"log", "--steps"}).out + R"({"\u001b\nforged":1})";
  std::string all;
  for (const Result& result :
       {site.command({"ack", "alarm", "--by", hostile}),
        site.command({"shelve", "alarm/" + hostile, "1h"}), site.command({"ack", hostile}),
        site.command({"log", "--kind", hostile}), site.command({"status", hostile}),
        site.command({hostile}),
        run(belfry_command({"replay", pack, "-", "--explain", "--cost"}), steps),
        run(belfry_command({"test", pack})), run(belfry_command({"check", hostile})),
        run(belfry_command({"plugins", hostile})), check_pack(R"("\u001b\nforged\u202e" = 1)")}) {
    all += result.out + result.err;
  }
  all += all_output_of(site);
  EXPECT_THAT(all, HasSubstr(R"(\u001b[2J\u000d\u000aforged\u007f\u009b\u202e\u2066\u2028\u200f)"));
  EXPECT_TRUE(is_utf8(all));
  for (const std::string_view line : split(all, '\n')) {
    EXPECT_FALSE(trim(line).starts_with("forged")) << line;
    // NOLINTNEXTLINE(misc-misleading-bidirectional)
    for (const char* mark :
         {"\x1B", "\r", "\x7F", "\u009B", "\u202E", "\u2066", "\u2028", "\u200F"})
      EXPECT_EQ(line.find(mark), std::string_view::npos) << to_json(line);
  }
}

}  // namespace
}  // namespace belfry::test
