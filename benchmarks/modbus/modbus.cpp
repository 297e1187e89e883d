// The modbus device's goals, each timed by the server: modbus [round|relay|dead]
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <future>

#include "server.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

std::string pack(const Server& server, const std::string& options, const std::string& points) {
  return fmt::format(
      "[device.plant]\ntype = 'modbus'\nurl = 'tcp://127.0.0.1:{}'\n{}\n"
      "[device.plant.points]\n{}",
      server.port(), options, points);
}

std::vector<Request> run_belfry(const Server::Script& script, const std::string& options,
                                const std::string& points, Clock::duration length) {
  Server server(script);
  LiveSite site(pack(server, options, points));
  std::this_thread::sleep_for(length);
  site.stop();
  return server.finish();
}

std::vector<Request> run_bare(const Server::Script& script, Clock::duration period,
                              Clock::duration length, const std::function<void(modbus_t*)>& round) {
  Server server(script);
  modbus_t* client = modbus_new_tcp("127.0.0.1", server.port());
  if (modbus_connect(client) != 0) throw std::runtime_error(modbus_strerror(errno));
  const auto end = Clock::now() + length;
  for (auto due = Clock::now(); Clock::now() < end; std::this_thread::sleep_until(due += period)) {
    round(client);
  }
  modbus_close(client);
  modbus_free(client);
  return server.finish();
}

double in_ms(Clock::duration length) {
  return std::chrono::duration<double, std::milli>(length).count();
}

double percentile_ms(std::vector<Clock::duration> samples, size_t percent) {
  std::ranges::sort(samples);
  return in_ms(samples.at(samples.size() * percent / 100));
}

struct Rounds {
  size_t requests = 0;                   // in the longest
  std::vector<Clock::duration> lengths;  // from the first request to the last
  Clock::duration mean_period{};         // from one's start to the next's
};

Rounds rounds_in(const std::vector<Request>& requests) {
  Rounds rounds;
  size_t first = 0;
  for (size_t next = 1; next < requests.size(); ++next) {
    if (requests[next].address != 0) continue;
    rounds.requests = std::max(rounds.requests, next - first);
    rounds.lengths.push_back(requests[next - 1].at - requests[first].at);
    first = next;
  }
  rounds.mean_period = (requests[first].at - requests[0].at) / std::ssize(rounds.lengths);
  return rounds;
}

// With a delay, rounds follow one another without a break, so their period is their whole cost.
// Without one a round is shorter than the shortest `poll`, and only its length can be seen.
void measure_round(std::chrono::milliseconds delay, int changing) {
  const auto script = [=](const Request& request, modbus_mapping_t& tables) {
    std::this_thread::sleep_for(delay);
    if (request.address != 0) return true;
    for (int i = 0; i < changing; ++i) ++tables.tab_registers[i * 1000 / changing];
    return true;
  };
  std::string points;
  for (int i = 0; i < 1000; ++i) points += fmt::format("r{0} = {{ holding = {0} }}\n", i);
  const auto poll = delay > 0ms ? 1ms : 20ms;
  const Rounds own =
      rounds_in(run_belfry(script, fmt::format("poll = '{}ms'", poll.count()), points, 2s));
  const Rounds bare = rounds_in(run_bare(script, poll, 2s, [](modbus_t* client) {
    std::array<uint16_t, 125> words{};
    for (int at = 0; at < 1000; at += 125) modbus_read_registers(client, at, 125, words.data());
  }));
  const auto cost = [&](const Rounds& rounds) {
    return delay > 0ms ? in_ms(rounds.mean_period) : percentile_ms(rounds.lengths, 50);
  };
  fmt::print(
      "1,000 registers, {} changing, answers after {} ms: {} requests (goal: at most 9)\n"
      "  a round takes {:.3f} ms, bare {:.3f} ms: {:.2f} times (goal: at most 1.5)\n",
      changing, delay.count(), own.requests, cost(own), cost(bare), cost(own) / cost(bare));
}

// From the server's having the read that it answers with a change, to its having the write.
std::vector<Clock::duration> reactions_in(const std::vector<Request>& requests) {
  std::vector<Clock::duration> reactions;
  Clock::time_point changed;
  for (const Request& request : requests) {
    if (request.function == MODBUS_FC_READ_DISCRETE_INPUTS) changed = request.at;
    if (request.function == MODBUS_FC_WRITE_SINGLE_COIL) reactions.push_back(request.at - changed);
  }
  return reactions;
}

void measure_relay() {
  const auto script = [](const Request& request, modbus_mapping_t& tables) {
    if (request.function == MODBUS_FC_READ_DISCRETE_INPUTS) tables.tab_input_bits[0] ^= 1U;
    return true;
  };
  const auto own = reactions_in(run_belfry(script, "poll = '10ms'", R"(
    button = { discrete = 0 }
    relay = { coil = 0 }
    [[rule]]
    id = "follow"
    on = "plant/button"
    do = [{ action = "plant.set", output = "relay", value = "{value}" }])",
                                           10s));
  const auto bare = reactions_in(run_bare(script, 10ms, 5s, [](modbus_t* client) {
    uint8_t button = 0;
    modbus_read_input_bits(client, 0, 1, &button);
    modbus_write_bit(client, 0, button);
  }));
  fmt::print(
      "Input to relay, wire included, {} times: median {:.3f} ms, 99th percentile {:.3f} ms\n"
      "  bare {:.3f} and {:.3f} ms; belfry adds {:.3f} ms at the 99th (goal: under 0.5)\n",
      own.size(), percentile_ms(own, 50), percentile_ms(own, 99), percentile_ms(bare, 50),
      percentile_ms(bare, 99), percentile_ms(own, 99) - percentile_ms(bare, 99));
}

void measure_dead_unit() {
  constexpr int dead = 5;
  std::string points;
  for (int unit = 1; unit <= 10; ++unit) {
    points += fmt::format("u{0} = {{ holding = 0, unit = {0} }}\n", unit);
  }
  const auto polls_of_others = [&](bool is_dead, const char* options) {
    const auto script = [=](const Request& request, modbus_mapping_t& /*tables*/) {
      return !is_dead || request.unit != dead;
    };
    const auto requests = run_belfry(script, options, points, 61s);
    return static_cast<double>(std::ranges::count_if(requests, [&](const Request& it) {
      return it.unit != dead && it.at - requests.front().at < 60s;
    }));
  };
  // All four minutes pass side by side.
  std::vector<std::jthread> runs;
  for (const char* options : {"", "poll = '20ms'"}) {
    runs.emplace_back([&, options] {
      auto well = std::async(std::launch::async, polls_of_others, false, options);
      const double slowed = polls_of_others(true, options);
      const double usual = well.get();
      fmt::print(
          "One dead unit in ten, {}: {} polls of the others in a minute, not {}: "
          "{:.1f}% fewer (goal: under 10)\n",
          *options == '\0' ? "defaults" : options, slowed, usual, 100 * (1 - (slowed / usual)));
    });
  }
}

}  // namespace
}  // namespace belfry::test

int main(int count, char** arguments) {
  const auto wanted = [&](std::string_view part) { return count < 2 || part == arguments[1]; };
  if (wanted("round")) {
    for (const int delay : {1, 0}) {
      for (const int changing : {0, 10, 1000})
        belfry::test::measure_round(std::chrono::milliseconds(delay), changing);
    }
  }
  if (wanted("relay")) belfry::test::measure_relay();
  if (wanted("dead")) belfry::test::measure_dead_unit();
}
