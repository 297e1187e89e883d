#include "wiring.hpp"

#include <fmt/format.h>

#include <belfry/text.hpp>

namespace belfry::gpio {
namespace {

constexpr unsigned last_header_line = 27;
// Each takes a file descriptor.
constexpr size_t most_lines = 256;

Option line_option() {
  return option::integer("line", "The line's number on its chip; on a Pi, 17 is GPIO17")
      .required()
      .between(0, UINT16_MAX);
}

Option active_low_option() {
  return option::boolean("active_low", "True is a low level").by_default(false);
}

unsigned line_of(const Value& entry) { return static_cast<unsigned>(entry["line"].integer()); }

Bias bias_of(const Value& entry) {
  if (entry["bias"] == "pull-up") return Bias::pull_up;
  if (entry["bias"] == "pull-down") return Bias::pull_down;
  return entry["bias"] == "disabled" ? Bias::disabled : Bias::as_is;
}

bool fits_a_signal(std::string_view name) {
  return std::ranges::none_of(split(name, '/'), &std::string_view::empty);
}

}  // namespace

std::vector<Option> Wiring::options() {
  return {option::text("chip", "The chip's label or path; by default a Raspberry Pi's header"),
          option::table("inputs", "Lines to watch; each is a point",
                        {line_option(), active_low_option(),
                         option::text("bias", "The chip's own resistor on the line")
                             .one_of({"pull-up", "pull-down", "disabled", "as-is"})
                             .by_default("as-is"),
                         option::duration("debounce", "How long a level must last to count")
                             .between(0, 60'000)
                             .by_default("10ms")})
              .map(),
          option::table(
              "outputs", "Lines to drive",
              {line_option(), active_low_option(),
               option::boolean("initial", "The value at start and at stop").by_default(false)})
              .map()};
}

void Wiring::check(const Value& options, const Problems& problems) {
  if (options["chip"] == "") problems.add({"chip"}, "`chip` is empty: give a label or a path");
  if (options["inputs"].size() + options["outputs"].size() > most_lines) {
    problems.add({}, fmt::format("a gpio device has at most {} lines", most_lines));
    return;
  }
  std::map<unsigned, std::string_view> users;
  for (const char* table : {"inputs", "outputs"}) {
    for (const auto& [name, entry] : options[table].members()) {
      if (!fits_a_signal(name.text())) {
        problems.add({table, name}, "a line's name cannot be empty, or have an empty segment");
      }
      const unsigned line = line_of(entry);
      if (const auto [user, first] = users.emplace(line, name.text()); !first) {
        problems.add({table, name, "line"},
                     fmt::format("line {} is already used by `{}`", line, user->second));
      } else if (options["chip"].is_null() && line > last_header_line) {
        problems.add({table, name, "line"},
                     fmt::format("a Pi's header has no line {}: give the GPIO number (0 to {}) and "
                                 "not the pin's position, or name a `chip`",
                                 line, last_header_line));
      }
    }
  }
}

Wiring Wiring::from(const Value& options) {
  Wiring wiring{options["chip"].string(), {}, {}};
  for (const auto& [name, entry] : options["inputs"].members()) {
    wiring.inputs[line_of(entry)] = {name.string(), entry["active_low"].boolean(), bias_of(entry),
                                     std::chrono::milliseconds(entry["debounce"].integer())};
  }
  for (const auto& [name, entry] : options["outputs"].members()) {
    wiring.outputs[line_of(entry)] = {name.string(), entry["active_low"].boolean(),
                                      entry["initial"].boolean()};
  }
  return wiring;
}

std::optional<unsigned> Wiring::line_of_output(std::string_view name) const {
  for (const auto& [line, output] : outputs) {
    if (output.name == name) return line;
  }
  return std::nullopt;
}

}  // namespace belfry::gpio
