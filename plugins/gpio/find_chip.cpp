#include "find_chip.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <set>

namespace belfry::gpio {
namespace {

bool is_device_name(std::string_view name) {
  constexpr std::string_view stem = "gpiochip";
  return name.starts_with(stem) &&
         name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

// Pi 5; Pi 4; and all before them.
bool is_pi_header(std::string_view label) {
  return label == "pinctrl-rp1" || label == "pinctrl-bcm2711" || label == "pinctrl-bcm2835";
}

std::set<std::string> chip_paths() {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator("/dev")) {
    // A Pi 5 keeps its header's old number as a link, which is no second chip.
    if (is_device_name(entry.path().filename().string()) && !entry.is_symlink()) {
      paths.insert(entry.path());
    }
  }
  return paths;
}

std::unique_ptr<Chip> open_path(const std::string& path) {
  try {
    return Chip::open(path);
  } catch (const std::system_error& error) {
    std::string why = error.code().message();
    if (error.code() == std::errc::permission_denied) why += " (is belfry in the gpio group?)";
    if (error.code() == std::errc::inappropriate_io_control_operation ||
        error.code() == std::errc::no_such_device) {
      why = "it is not a GPIO chip";
    }
    throw std::runtime_error(fmt::format("cannot open {}: {}", path, why));
  }
}

std::unique_ptr<Chip> open_label(const std::string& label) {
  std::vector<std::unique_ptr<Chip>> matches;
  std::vector<std::string> seen;
  for (const std::string& path : chip_paths()) {
    try {
      auto chip = open_path(path);
      seen.push_back(fmt::format("{} is \"{}\"", path, chip->label()));
      if (label.empty() ? is_pi_header(chip->label()) : chip->label() == label) {
        matches.push_back(std::move(chip));
      }
    } catch (const std::runtime_error& error) {
      seen.emplace_back(error.what());
    }
  }
  if (matches.size() == 1) return std::move(matches.front());
  if (seen.empty()) seen.emplace_back("this machine has none at all");
  throw std::runtime_error(
      fmt::format("{} GPIO chip is {}: {}", matches.empty() ? "no" : "more than one",
                  label.empty() ? "a Raspberry Pi's header" : "labelled \"" + label + '"',
                  fmt::join(seen, "; ")));
}

// Nothing if the chip has gone.
std::optional<std::string> holder_of(Chip& chip, unsigned line) {
  try {
    return chip.holder(line);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::string describe_holder(Chip& chip, unsigned line) {
  const std::string name = holder_of(chip, line).value_or("");
  return name.empty() || name == "?" ? "another program or a driver" : '"' + name + '"';
}

}  // namespace

std::unique_ptr<Chip> find_chip(const std::string& name) {
  if (name.starts_with('/')) return open_path(name);
  return is_device_name(name) ? open_path("/dev/" + name) : open_label(name);
}

bool goes_by(Chip& chip, const std::string& name) {
  try {
    return find_chip(name)->name() == chip.name();
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool is_present(Chip& chip) { return holder_of(chip, 0).has_value(); }

std::string explain(Chip& chip, unsigned line, const std::system_error& error) {
  if (line >= chip.line_count()) {
    return fmt::format("the chip has only lines 0 to {}", chip.line_count() - 1);
  }
  if (error.code() == std::errc::device_or_resource_busy) {
    return "the line is held by " + describe_holder(chip, line);
  }
  return "the kernel refuses: " + error.code().message();
}

}  // namespace belfry::gpio
