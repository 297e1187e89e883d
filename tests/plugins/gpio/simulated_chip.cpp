#include "simulated_chip.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/gpio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <belfry/text.hpp>

#include "support/folder.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* trace = "/sys/kernel/tracing/trace";

void put(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot set " + path);
}

std::string get(const std::string& path) { return std::string(trim(read_file(path))); }

}  // namespace

SimulatedChip::SimulatedChip(const std::string& label) {
  static int made = 0;
  settings_ = fmt::format("/sys/kernel/config/gpio-sim/chip{}", ++made);
  fs::create_directories(settings_ + "/bank");
  put(settings_ + "/bank/label", label);
  put(settings_ + "/bank/num_lines", "32");
  put(trace, "");
  put(settings_ + "/live", "1");
  name_ = get(settings_ + "/bank/chip_name");
  device_ = "/sys/devices/platform/" + get(settings_ + "/dev_name");
  first_number_ = std::stoi(get(fs::directory_iterator(device_ + "/gpio")->path() / "base"));
}

SimulatedChip::~SimulatedChip() {
  put(settings_ + "/live", "0");
  fs::remove(settings_ + "/bank");
  fs::remove(settings_);
}

std::string SimulatedChip::line_file(unsigned line, const std::string& file) const {
  return fmt::format("{}/{}/sim_gpio{}/{}", device_, name_, line, file);
}

void SimulatedChip::pull(unsigned line, bool high) const {
  put(line_file(line, "pull"), high ? "pull-up" : "pull-down");
}

bool SimulatedChip::is_high(unsigned line) const {
  return std::stoi(get(line_file(line, "value"))) == 1;
}

std::string SimulatedChip::history(unsigned line) const {
  const std::string text = read_file(trace);
  std::vector<std::string> steps;
  for (const std::string_view entry : split(text, '\n')) {
    const auto says = [&](std::string_view event, std::string_view what) {
      return entry.ends_with(fmt::format("gpio_{}: {} {}", event, first_number_ + line, what));
    };
    if (says("value", "set 1")) steps.emplace_back("high");
    if (says("value", "set 0")) steps.emplace_back("low");
    if (says("direction", " in (0)")) steps.emplace_back("input");
    // The kernel traces a claim's level just before its direction.
    if (says("direction", "out (0)")) steps.back().insert(0, "output ");
  }
  return fmt::to_string(fmt::join(steps, ", "));
}

Rival::Rival(const SimulatedChip& chip, unsigned line) {
  gpio_v2_line_request request{};
  request.offsets[0] = line;
  request.num_lines = 1;
  std::string_view("rival").copy(request.consumer, sizeof request.consumer);
  const int file = open(chip.path().c_str(), O_RDWR | O_CLOEXEC);
  const int result = ioctl(file, GPIO_V2_GET_LINE_IOCTL, &request);
  close(file);
  if (result != 0) throw std::runtime_error(fmt::format("line {} is not free", line));
  descriptor_ = request.fd;
}

Rival::~Rival() { close(descriptor_); }

}  // namespace belfry::test
