// What a pack says is wired to which line.
#pragma once

#include <map>
#include <optional>

#include <belfry/option.hpp>

#include "chip.hpp"

namespace belfry::gpio {

struct InputWiring {
  std::string name;
  bool active_low;
  Bias bias;
  std::chrono::milliseconds debounce;

  bool operator==(const InputWiring&) const = default;
};

struct OutputWiring {
  std::string name;
  bool active_low;
  bool initial;

  bool level_for(bool value) const { return value != active_low; }
};

struct Wiring {
  static std::vector<Option> options();
  static void check(const Value& options, const Problems& problems);
  static Wiring from(const Value& options);

  std::optional<unsigned> line_of_output(std::string_view name) const;

  std::string chip;  // empty for the Pi's header
  // Both by line.
  std::map<unsigned, InputWiring> inputs;
  std::map<unsigned, OutputWiring> outputs;
};

}  // namespace belfry::gpio
