// 200 texts through a slow gateway, and what they do to a page.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "peers/web_server.hpp"
#include "support/network.hpp"

namespace belfry::test {
namespace {

constexpr size_t texts = 200;
constexpr size_t rounds = 5;
constexpr size_t pages_a_round = 15;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int open_socket(int type, int port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  const int opened = socket(AF_INET, type | SOCK_CLOEXEC, 0);
  if ((type == SOCK_DGRAM ? bind(opened, generic, sizeof address)
                          : connect(opened, generic, sizeof address)) != 0) {
    throw std::runtime_error("cannot open port " + std::to_string(port));
  }
  return opened;
}

// The texts come first in the rule, which is the worst order for the page.
std::string pack(int web, int speaker) {
  Value staff;
  for (size_t i = 0; i < texts; ++i) staff.push(fmt::format("+1555010{:04}", i));
  return fmt::format(R"(
[device.web]
type = "http"
listen = {}
token = "bench"
[device.pa]
type = "paging"
zones.all = {{ address = "127.0.0.1:{}" }}
[[rule]]
id = "texts"
on = "web/both"
do = [{{ action = "sms.send", to = {}, text = "Lockdown" }}]
[[rule]]
id = "page"
on = ["web/both", "web/page"]
do = [{{ action = "pa.page", zone = "all", tone = "alert" }}]
[[rule]]
id = "stop"
on = "web/stop"
do = [{{ action = "pa.stop", zone = "all" }}]
)",
                     web, speaker, to_json(staff));
}

class Bench {
 public:
  Bench() {
    if (!eventually([&] { return site_.online("web") && site_.online("pa"); })) {
      throw std::runtime_error("the devices did not start");
    }
  }

  // Milliseconds from the event to the page's first packet.
  double page(const std::string& signal) const {
    const double start = now();
    const int request = raise(signal);
    if (!hears(5000)) throw std::runtime_error("no page came");
    const double taken = (now() - start) * 1000;
    close(request);
    const int stop = raise("stop");
    while (hears(100)) continue;
    close(stop);
    return taken;
  }

  // When the gateway took the last text of that round, once each phone has had its own.
  double last_text(size_t round) const {
    auto sent = gateway_.await("text", texts * round);
    sent.erase(sent.begin(), sent.end() - texts);
    const auto numbers = column(sent, "To");
    if (std::set(numbers.begin(), numbers.end()).size() != texts) {
      throw std::runtime_error("a text was sent twice");
    }
    return sent.back()["at"].number();
  }

 private:
  int raise(const std::string& signal) const {
    const std::string request = "GET /" + signal + "?token=bench HTTP/1.0\r\n\r\n";
    const int connection = open_socket(SOCK_STREAM, web_);
    send(connection, request.data(), request.size(), MSG_NOSIGNAL);
    return connection;
  }

  bool hears(int milliseconds) const {
    pollfd wanted{speaker_, POLLIN, 0};
    char first = 0;
    return poll(&wanted, 1, milliseconds) == 1 && recv(speaker_, &first, 1, 0) == 1;
  }

  int web_ = free_port();
  int speaker_port_ = free_port();
  int speaker_ = open_socket(SOCK_DGRAM, speaker_port_);
  SmsGateway gateway_{R"({"delay": 0.2})"};
  LiveSite site_{gateway_.device() + pack(web_, speaker_port_)};
};

// Returns whether the slowest met the goal.
bool report(const char* what, std::vector<double> figures, const char* unit, double goal) {
  std::ranges::sort(figures);
  fmt::print("{:<42} median {:5.2f}, slowest {:5.2f} {:<2} of {:2}  (goal: under {} {})\n", what,
             figures[figures.size() / 2], figures.back(), unit, figures.size(), goal, unit);
  return figures.back() < goal;
}

}  // namespace
}  // namespace belfry::test

int main() {
  using namespace belfry::test;
  const Bench bench;
  std::vector<double> alone;
  std::vector<double> together;
  std::vector<double> during;
  std::vector<double> all_texts;
  while (alone.size() < 2 * pages_a_round) alone.push_back(bench.page("page"));
  for (size_t round = 1; round <= rounds; ++round) {
    const double start = now();
    together.push_back(bench.page("both"));
    while (during.size() < round * pages_a_round) during.push_back(bench.page("page"));
    all_texts.push_back(bench.last_text(round) - start);
  }
  const std::array met{report("200 texts at 200 ms each", all_texts, "s", 5),
                       report("first packet of a page, with no texts", alone, "ms", 20),
                       report("... from the event that starts the texts", together, "ms", 20),
                       report("... while the texts are going out", during, "ms", 20)};
  return std::ranges::count(met, false) == 0 ? 0 : 1;
}
