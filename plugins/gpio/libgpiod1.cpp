// The seam on libgpiod 1.6, as in Debian 12.
#include <gpiod.h>

#include <array>
#include <span>

#include "chip.hpp"

namespace belfry::gpio {
namespace {

int flags_for(Bias bias) {
  switch (bias) {
    case Bias::disabled:
      return GPIOD_LINE_REQUEST_FLAG_BIAS_DISABLE;
    case Bias::pull_up:
      return GPIOD_LINE_REQUEST_FLAG_BIAS_PULL_UP;
    case Bias::pull_down:
      return GPIOD_LINE_REQUEST_FLAG_BIAS_PULL_DOWN;
    default:
      return 0;
  }
}

class Line1 : public Line {
 public:
  explicit Line1(gpiod_line* requested) : line_(requested, gpiod_line_release) {}

  bool level() override { return checked(gpiod_line_get_value(line_.get())) == 1; }
  void drive(bool level) override { checked(gpiod_line_set_value(line_.get(), level ? 1 : 0)); }
  int descriptor() override { return gpiod_line_event_get_fd(line_.get()); }

  std::vector<Edge> read_edges() override {
    std::array<gpiod_line_event, edge_queue_size> events{};
    const int count =
        checked(gpiod_line_event_read_multiple(line_.get(), events.data(), events.size()));
    std::vector<Edge> edges;
    for (const auto& [time, type] : std::span(events).first(count)) {
      const auto at = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
      edges.push_back({type == GPIOD_LINE_EVENT_RISING_EDGE, Clock::time_point(at)});
    }
    return edges;
  }

 private:
  Owned<gpiod_line> line_;
};

class Chip1 : public Chip {
 public:
  explicit Chip1(const std::string& path)
      : chip_(own(gpiod_chip_open(path.c_str()), gpiod_chip_close)) {}

  std::string name() override { return gpiod_chip_name(chip_.get()); }
  std::string label() override { return gpiod_chip_label(chip_.get()); }
  unsigned line_count() override { return gpiod_chip_num_lines(chip_.get()); }

  std::string holder(unsigned line) override {
    const char* name = gpiod_line_consumer(look_up(line));
    return name == nullptr ? "" : name;
  }

  std::unique_ptr<Line> claim_input(unsigned line, Bias bias) override {
    gpiod_line* found = look_up(line);
    checked(gpiod_line_request_both_edges_events_flags(found, holder_name, flags_for(bias)));
    return std::make_unique<Line1>(found);
  }

  std::unique_ptr<Line> claim_output(unsigned line, bool level) override {
    gpiod_line* found = look_up(line);
    checked(gpiod_line_request_output(found, holder_name, level ? 1 : 0));
    return std::make_unique<Line1>(found);
  }

 private:
  gpiod_line* look_up(unsigned line) { return checked(gpiod_chip_get_line(chip_.get(), line)); }

  Owned<gpiod_chip> chip_;
};

}  // namespace

std::unique_ptr<Chip> Chip::open(const std::string& path) { return std::make_unique<Chip1>(path); }

}  // namespace belfry::gpio
