// How soon an emergency starts while another device floods belfry, and what memory does meanwhile.
//
//   floods [SECONDS [NAME]]    each flood lasts 20 s by default, and `tenfold` three times that
#include <arpa/inet.h>
#include <fmt/format.h>

#include <sstream>

#include <belfry/descriptor.hpp>

#include "floods/gauges.hpp"
#include "plugins/mqtt/mosquitto.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

struct Flood {
  const char* name;
  const char* source;  // options of the hose; or null for a publisher on MQTT
  const char* rules;
  const char* emergency = "action = 'out.take', at = '{at}'";
  int times_as_long = 1;  // a slow one takes longer to reach the limits, where memory levels off
};

constexpr const char* to_output =
    R"(rule = [{ id = 'flood', on = 'in/n/*', do = { action = 'out.take' } }])";

constexpr auto floods = std::to_array<Flood>({
    {"marks", "", R"(rule = [{ id = 'flood', on = 'in/n/*', do = { action = 'log', text = 'x' },
                               recency = { type = 'device', period = '1h' } }])"},
    {"output", "", to_output},
    {"large", "bytes = 65536", to_output},
    {"lanes", "",
     R"(rule = [{ id = 'flood', on = 'in/n/{n}', do = { action = 'out.take_in_turn', to = '{n}' } }])"},
    {"unsafe", "", R"(rule = [{ id = 'flood', on = 'in/n/*', do = { action = 'out.take_once' } }])",
     "action = 'out.take_once', at = '{at}'"},
    {"points", "as = 'reports'", "rule = []"},
    {"alarms", "", R"(rule = []
        alarm = [{ id = 'flood', raise = 'in/n/{n}', steps = [{ do = { action = 'log', text = 'x' } }] }])"},
    {"situations", "", R"(rule = []
        situation = [{ id = 'flood', detect.sequence = [{ on = 'in/n/{n}' }, { after = '1h' }] }])"},
    {"mqtt", nullptr,
     R"(rule = [{ id = 'flood', on = 'in/n/*', do = { action = 'in.publish', topic = 'out' } }])",
     "action = 'in.publish', topic = 'urgent', payload = '{at}'"},
    // Each event is so much work that the broker can offer ten times what belfry takes.
    {"tenfold", nullptr,
     R"toml(rule = [{ id = 'flood', on = 'in/n/*', do = { action = 'out.take_in_turn',
        to = "{lookup('staff', 'all')}" } }])toml",
     "action = 'out.take', at = '{at}'", 3},
});

// mosquitto_pub is slower than belfry, so this writes the packets itself, at QoS 0.
void publish_without_pause(const std::stop_token& stop, int port, uint64_t& sent) {
  using namespace std::string_view_literals;
  const Descriptor link(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
  const sockaddr_in broker{
      AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&broker), sizeof broker) != 0) return;
  std::string packets("\x10\x0C\0\x04MQTT\x04\x02\0\0\0\0"sv);
  while (!stop.stop_requested() &&
         send(link.get(), packets.data(), packets.size(), MSG_NOSIGNAL) > 0) {
    packets.clear();
    for (int i = 0; i < 1000; ++i) packets += fmt::format("\x30\x0E{}\x0Bn/{:09}1", '\0', sent++);
  }
}

// In milliseconds, from lines of two times in microseconds. Sorted.
std::vector<double> delays_in(const std::string& lines, double unit_of_first) {
  std::vector<double> delays;
  std::istringstream in(lines);
  for (double now = 0, at = 0; in >> now >> at;)
    delays.push_back(((now * unit_of_first) - at) / 1000);
  std::ranges::sort(delays);
  return delays;
}

bool measure(const Flood& flood, std::chrono::seconds length) {
  const Folder folder;
  const Mosquitto broker("max_queued_messages 1000");
  const Subscriber urgent(broker, "urgent", "%U %p");
  const bool by_mqtt = flood.source == nullptr;
  const bool out_by_mqtt = std::string_view(flood.emergency).find("publish") != std::string::npos;
  std::string rules = flood.rules;
  rules.insert(
      rules.find('[') + 1,
      fmt::format("{{ id = 'urgent', on = 'beat/n/*', priority = 'emergency', do = {{ {} }} }},",
                  flood.emergency));
  const std::string in = by_mqtt ? broker.device("in") + "subscribe = 'n/#'"
                                 : fmt::format("[device.in]\ntype = 'hose'\n{}", flood.source);
  LiveSite site(fmt::format(R"({}
{}
[device.beat]
type = "hose"
every = "47ms"
[device.out]
type = "drain"
takes = "1s"
file = "{}"
[lookup.staff]
all = [{}])",
                            rules, in, folder.path("starts"), times(100, "'#',")));
  eventually([&] { return site.online("in"); });
  const pid_t host = site.process().pid();
  const pid_t plugin = site.pid_of("in");
  const auto starts = [&] {
    return out_by_mqtt ? fmt::format("{}", fmt::join(urgent.messages(), "\n"))
                       : read_file(folder.path("starts"));
  };
  std::this_thread::sleep_for(500ms);
  // A report that is shed never becomes an event.
  const auto events = [&] {
    const Value status = site.status();
    const bool reports = flood.name == std::string_view("points");
    return (reports ? status["counts"]["shed"] : status["counters"]["events"]).number();
  };
  const double events_before = events();
  const size_t before = starts().size();

  uint64_t sent = 0;
  std::jthread publisher;
  if (by_mqtt) publisher = std::jthread(publish_without_pause, broker.port(), std::ref(sent));
  const auto peaks = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(length) / 2);
    return std::pair(mebibytes_of(host, "VmHWM:"), mebibytes_of(plugin, "VmHWM:"));
  };
  const auto half = peaks();
  const auto whole = peaks();
  const auto delays = delays_in(starts().substr(before), out_by_mqtt ? 1e6 : 1);
  publisher = {};
  const double handled = events() - events_before;
  site.kill();
  const auto seconds = static_cast<double>(length.count());
  const double worst = delays.empty() ? INFINITY : delays.back();
  const auto at = [&](double share) {
    return delays.empty() ? worst
                          : delays[static_cast<size_t>(share * static_cast<double>(delays.size()))];
  };
  fmt::print(
      "{:<11}{:>9.0f}{:>8}{:>8.1f}{:>8.1f}{:>8.1f}{:>7.0f}{:>6.0f}{:>7.1f}{:>6.1f}  {}\n",
      flood.name, handled / seconds, delays.size(), at(0.5), at(0.99), worst, half.first,
      whole.first, half.second, whole.second,
      by_mqtt ? fmt::format("{:.0f} a second offered", static_cast<double>(sent) / seconds) : "");
  std::fflush(stdout);
  return worst <= 50 && whole.first <= half.first * 1.1 && whole.second <= half.second * 1.1;
}

}  // namespace
}  // namespace belfry::test

int main(int count, char** words) try {
  using namespace belfry::test;
  const std::chrono::seconds length(count > 1 ? std::stoi(words[1]) : 20);
  fmt::print(
      "Goals: every emergency within 50 ms; peak memory grows by under a tenth in the second "
      "half.\n"
      "               events         emergencies, in ms   host, MiB   plugin, MiB\n"
      "flood        a second   count  median     99%   worst   half   end   half   end\n");
  bool met = true;
  for (const Flood& flood : floods) {
    if (count < 3 || std::string_view(words[2]) == flood.name)
      met &= measure(flood, length * flood.times_as_long);
  }
  fmt::print("{}\n", met ? "The goals were met." : "A goal was missed.");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
