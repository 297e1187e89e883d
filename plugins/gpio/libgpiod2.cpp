// The seam on libgpiod 2, as in Debian 13.
#include <gpiod.h>

#include "chip.hpp"

namespace belfry::gpio {
namespace {

gpiod_line_bias setting_for(Bias bias) {
  switch (bias) {
    case Bias::disabled:
      return GPIOD_LINE_BIAS_DISABLED;
    case Bias::pull_up:
      return GPIOD_LINE_BIAS_PULL_UP;
    case Bias::pull_down:
      return GPIOD_LINE_BIAS_PULL_DOWN;
    default:
      return GPIOD_LINE_BIAS_AS_IS;
  }
}

gpiod_line_value value_for(bool level) {
  return level ? GPIOD_LINE_VALUE_ACTIVE : GPIOD_LINE_VALUE_INACTIVE;
}

Owned<gpiod_line_settings> settings_for(gpiod_line_direction direction) {
  auto settings = own(gpiod_line_settings_new(), gpiod_line_settings_free);
  checked(gpiod_line_settings_set_direction(settings.get(), direction));
  return settings;
}

class Line2 : public Line {
 public:
  Line2(gpiod_line_request* request, unsigned line)
      : request_(own(request, gpiod_line_request_release)), line_(line) {}

  bool level() override {
    return checked(gpiod_line_request_get_value(request_.get(), line_)) == GPIOD_LINE_VALUE_ACTIVE;
  }
  void drive(bool level) override {
    checked(gpiod_line_request_set_value(request_.get(), line_, value_for(level)));
  }
  int descriptor() override { return gpiod_line_request_get_fd(request_.get()); }

  std::vector<Edge> read_edges() override {
    const auto events =
        own(gpiod_edge_event_buffer_new(edge_queue_size), gpiod_edge_event_buffer_free);
    const int count =
        checked(gpiod_line_request_read_edge_events(request_.get(), events.get(), edge_queue_size));
    std::vector<Edge> edges;
    for (int i = 0; i < count; ++i) {
      gpiod_edge_event* event = gpiod_edge_event_buffer_get_event(events.get(), i);
      const std::chrono::nanoseconds at(gpiod_edge_event_get_timestamp_ns(event));
      edges.push_back({gpiod_edge_event_get_event_type(event) == GPIOD_EDGE_EVENT_RISING_EDGE,
                       Clock::time_point(at)});
    }
    return edges;
  }

 private:
  Owned<gpiod_line_request> request_;
  unsigned line_;
};

class Chip2 : public Chip {
 public:
  explicit Chip2(const std::string& path)
      : chip_(own(gpiod_chip_open(path.c_str()), gpiod_chip_close)),
        info_(own(gpiod_chip_get_info(chip_.get()), gpiod_chip_info_free)) {}

  std::string name() override { return gpiod_chip_info_get_name(info_.get()); }
  std::string label() override { return gpiod_chip_info_get_label(info_.get()); }
  unsigned line_count() override { return gpiod_chip_info_get_num_lines(info_.get()); }

  std::string holder(unsigned line) override {
    const auto info = own(gpiod_chip_get_line_info(chip_.get(), line), gpiod_line_info_free);
    const char* name = gpiod_line_info_get_consumer(info.get());
    return name == nullptr ? "" : name;
  }

  std::unique_ptr<Line> claim_input(unsigned line, Bias bias) override {
    const auto settings = settings_for(GPIOD_LINE_DIRECTION_INPUT);
    checked(gpiod_line_settings_set_bias(settings.get(), setting_for(bias)));
    checked(gpiod_line_settings_set_edge_detection(settings.get(), GPIOD_LINE_EDGE_BOTH));
    return claim(line, settings.get());
  }

  std::unique_ptr<Line> claim_output(unsigned line, bool level) override {
    const auto settings = settings_for(GPIOD_LINE_DIRECTION_OUTPUT);
    checked(gpiod_line_settings_set_output_value(settings.get(), value_for(level)));
    return claim(line, settings.get());
  }

 private:
  std::unique_ptr<Line> claim(unsigned line, gpiod_line_settings* settings) {
    const auto lines = own(gpiod_line_config_new(), gpiod_line_config_free);
    checked(gpiod_line_config_add_line_settings(lines.get(), &line, 1, settings));
    const auto request = own(gpiod_request_config_new(), gpiod_request_config_free);
    gpiod_request_config_set_consumer(request.get(), holder_name);
    return std::make_unique<Line2>(
        gpiod_chip_request_lines(chip_.get(), request.get(), lines.get()), line);
  }

  Owned<gpiod_chip> chip_;
  Owned<gpiod_chip_info> info_;
};

}  // namespace

std::unique_ptr<Chip> Chip::open(const std::string& path) { return std::make_unique<Chip2>(path); }

}  // namespace belfry::gpio
