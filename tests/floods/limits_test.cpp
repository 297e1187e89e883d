// Input at each limit of docs/limits.md is taken, and input past it is refused in words, both under
// a cap on memory and processor time. Plugins' own tests have the limits of their protocols.
#include "floods/trial.hpp"

namespace belfry::test {
namespace {

Result run_capped(const Command& arguments, const std::string& input = "") {
  Command command{"prlimit", "--as=536870912", "--cpu=10"};
  if (sanitized) command.clear();
  const Command own = belfry_command(arguments);
  command.insert(command.end(), own.begin(), own.end());
  return run(command, input);
}

struct Limit {
  const char* name;
  size_t most;
  const char* refusal;
  std::string (*pack)(size_t);
  std::string (*steps)(size_t) = nullptr;  // without them it is only checked
  size_t far_past = 100;                   // times the limit
};

std::string rule_if(const std::string& condition) {
  return "rule = [{ id = 'r', on = 'go', if = '" + condition +
         "', do = { action = 'log', text = 'x' } }]";
}
std::string any_pack(size_t /*size*/) { return on_go("action = 'log', text = 'x'"); }
std::string go(size_t /*size*/) { return R"({"signal":"go"})"; }
std::string go_with(const std::string& json) {
  return R"({"signal":"go","fields":{"a":)" + json + "}}";
}
std::string go_with_text(size_t size) { return go_with('"' + std::string(size, 'x') + '"'); }
std::string nested(size_t depth, char open, const char* inner, char close) {
  return std::string(depth, open) + inner + std::string(depth, close);
}

constexpr auto limits = std::to_array<Limit>({
    {"Tables", 64, "nest", [](size_t n) { return "lookup.a.b = " + nested(n - 3, '[', "1", ']'); },
     nullptr, 10'000},
    {"KeyParts", 64, "64", [](size_t n) { return "lookup" + times(n - 1, ".a") + " = 1"; }, nullptr,
     10'000},
    {"Brackets", 64, "nests more than 64 deep",
     [](size_t n) { return rule_if(nested(n - 1, '(', "a", ')')); }, nullptr, 10'000},
    {"Segments", 64, "64 segments",
     [](size_t n) {
       return "rule = [{ id = 'r', on = 'a" + times(n - 1, "/*") +
              "', do = { action = 'log', text = '' } }]";
     },
     nullptr, 10'000},
    {"Operators", 1000, "more than 1,000 operators",
     [](size_t n) { return rule_if("a" + times(n - 1, " + a")); }},
    {"Years", 36'500, "100 years",
     [](size_t n) { return fmt::format("timer.t.every = '{}d'", n == 36'501 ? 36'600 : n); }},
    {"ModbusPoints", 10'000, "10000 points",
     [](size_t n) {
       return "[device.d]\ntype = 'modbus'\nurl = 'tcp://127.0.0.1'\n" +
              times(n, "points.p#.coil = 1\n");
     },
     nullptr, 3},
    {"GpioLines", 256, "256",
     [](size_t n) {
       return "[device.d]\ntype = 'gpio'\nchip = 'gpiochip0'\n" + times(n, "inputs.p#.line = #\n");
     }},
    {"Zones", 256, "256",
     [](size_t n) {
       return "[device.d]\ntype = 'paging'\n" + times(n, "zones.z#.address = '127.0.0.1:1#'\n");
     },
     nullptr, 10},
    {"Subject", 2000, "2,000 bytes",
     [](size_t n) {
       return "device.d = { type = 'email', url = 'smtp://127.0.0.1' }" +
              on_go("action = 'd.send', to = 'a@example.org', subject = '" + std::string(n, 'x') +
                    "'");
     }},
    {"Text", 1600, "1,600",
     [](size_t n) {
       return "device.d = { type = 'sms', modem = '/dev/null' }" +
              on_go("action = 'd.send', to = '+15550123', text = '" + std::string(n, 'x') + "'");
     }},
    {"PagerText", 1000, "1,000",
     [](size_t n) {
       return "device.d = { type = 'tap', url = '/dev/null' }" +
              on_go("action = 'd.send', to = '1', text = '" + std::string(n, 'x') + "'");
     }},
    {"TopicLevels", 200, "200",
     [](size_t n) {
       return "device.d = { type = 'mqtt', url = 'tcp://127.0.0.1' }" +
              on_go("action = 'd.publish', topic = 'a" + times(n - 1, "/a") + "'");
     }},
    {"Json", 64, "nests too deeply", any_pack,
     [](size_t n) { return go_with(nested(n - 2, '[', "1", ']')); }, 10'000},
    {"ReplayLine", 4 << 20, "4 MiB", any_pack,
     [](size_t n) { return go_with_text(n - go_with_text(0).size()); }, 10},
    {"BuiltText", 1 << 20, R"("text":"?")",
     [](size_t) { return on_go(R"(action = 'log', text = "{len(a ~ 'x')}")"); },
     [](size_t n) { return go_with_text(n - 1); }, 3},
    {"Recipients", 10'000, "10,000",
     [](size_t) { return "device.d.type = 'puppet'" + on_go("action = 'd.act', to = '{a}'"); },
     [](size_t n) { return go_with('[' + times(n - 1, "#,") + "-1]"); }, 30},
    {"Chain", 32, "more than 32 events long",
     [](size_t n) {
       return fmt::format(
           "rule = [{{ id = 'r', on = 'go', if = '(n ?? 0) < {}', do = {{ action = 'emit', "
           "signal = 'go', fields.n = '{{(n ?? 0) + 1}}' }} }}]",
           n);
     },
     go},
    {"Raised", 1000, "more than 1,000 events",
     [](size_t n) {
       return "rule = [{ id = 'r', on = 'go', do = [" +
              times(n, "{ action = 'emit', signal = 'a' },") + "] }]";
     },
     go, 10},
    {"Shelves", 10'000, "limit of shelves",
     [](size_t) { return std::string("alarm = [{ id = 'a', raise = 'a/{n}' }]"); },
     [](size_t n) { return times(n, "{\"shelve\":\"a/#\",\"for\":\"1h\"}\n"); }, 2},
});

TEST(Limits, TakeWhatIsAtThemAndRefuseWhatIsPast) {
  const Folder folder;
  for (const Limit& limit : limits) {
    if (sanitized && limit.most > 2000) continue;
    for (const size_t size : {limit.most, limit.most + 1, limit.most * limit.far_past}) {
      SCOPED_TRACE(fmt::format("{} at {}", limit.name, size));
      const std::string pack = folder.write("site.toml", limit.pack(size));
      const Result result = limit.steps != nullptr
                                ? run_capped({"replay", pack, "-"}, limit.steps(size))
                                : run_capped({"check", pack});
      std::string said = result.err + result.out;
      if (said.starts_with(pack)) said.erase(0, pack.size());  // its name could hold a figure
      const bool refused = said.find(limit.refusal) != std::string::npos;
      EXPECT_EQ(refused, size > limit.most) << said.substr(0, 500);
      EXPECT_LE(result.status, refused ? 1 : 0) << said.substr(0, 500);
    }
  }
}

TEST(Limits, RefuseAnEndlessFileAndAPackOfManyLargeOnes) {
  EXPECT_THAT(run_capped({"check", "/dev/zero"}).err, HasSubstr("larger than the limit of 32 MiB"));
  if (sanitized) return;
  const Folder folder;
  const std::string large = folder.write("large", "#" + std::string(22 << 20, ' '));
  for (int i = 0; i < 50; ++i)
    std::filesystem::create_symlink(large, folder.path(fmt::format("{}.toml", i)));
  EXPECT_THAT(run_capped({"check", folder.path()}).err,
              HasSubstr("larger than the limit of 64 MiB"));
}

TEST(Limits, ShowOnlyTheFirstThousandErrors) {
  const Folder folder;
  const std::string pack = folder.write(
      "site.toml", times(sanitized ? 1100 : 30'000, "[[rule]]\nid = 'r#'\nom = 'a'\n"));
  const Result result = run_capped({"check", pack});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1001);
}

}  // namespace
}  // namespace belfry::test
