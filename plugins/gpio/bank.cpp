#include "bank.hpp"

#include <fmt/format.h>

#include <thread>

#include "find_chip.hpp"

namespace belfry::gpio {
namespace {

using namespace std::chrono_literals;

// The kernel does not tell a holder of lines that their chip has gone.
constexpr auto patrol_period = 1s;
// A weak pull-up takes a moment to charge a long cable, which until then reads as pressed.
constexpr auto bias_settling = 10ms;

}  // namespace

Bank::Bank(Host host, Wiring wiring, const Value& values)
    : host_(host), wiring_(std::move(wiring)) {
  for (const auto& [name, value] : values.members()) values_[name.string()] = value.boolean();
  patrol();
}

Bank::~Bank() {
  for (const auto& [line, output] : wiring_.outputs) {
    if (outputs_.contains(line)) drive(line, output.initial);
  }
}

void Bank::rewire(Wiring wiring) {
  const bool same_chip = wiring.chip == wiring_.chip || (chip_ && goes_by(*chip_, wiring.chip));
  release_all_but(same_chip ? wiring : Wiring());
  if (!same_chip) chip_.reset();
  wiring_ = std::move(wiring);
  std::erase_if(values_, [&](const auto& value) { return !wiring_.line_of_output(value.first); });
  patrol();
}

Answer Bank::set(const std::string& output, bool value) {
  const auto line = wiring_.line_of_output(output);
  if (!line) return Answer::failed(fmt::format("there is no output `{}`", output));
  if (chip_ && drive(*line, value)) {
    values_[output] = value;
    return Answer::done();
  }
  // When the line is back, it must not start at a value that is no longer wanted.
  if (value_of(wiring_.outputs.at(*line)) != value) values_.erase(output);
  return Answer::retry(chip_ ? troubles_[*line] : *chip_fault_);
}

std::vector<pollfd> Bank::descriptors() const {
  std::vector<pollfd> all;
  all.reserve(inputs_.size());
  for (const auto& [line, input] : inputs_) all.push_back({input.descriptor(), POLLIN, 0});
  return all;
}

Clock::time_point Bank::due() const {
  auto first = next_patrol_;
  for (const auto& [line, input] : inputs_) first = std::min(first, input.due());
  return first;
}

void Bank::serve() {
  if (Clock::now() >= next_patrol_) patrol();
  for (const auto& [line, wired] : wiring_.inputs) {
    const auto input = inputs_.find(line);
    if (input == inputs_.end()) continue;
    if (!try_on(line, wired.name, [&] { input->second.read(); })) lose_input(line);
  }
}

// Takes whatever is missing: the chip, and lines that others held.
void Bank::patrol() {
  next_patrol_ = Clock::now() + patrol_period;
  const std::string fault = reach_chip();
  if (chip_) {
    for (const auto& [line, output] : wiring_.outputs) drive(line, value_of(output));
    claim_inputs();
  } else {
    // While offline we hear of no `set`, so these would grow stale.
    values_.clear();
  }
  if (std::exchange(chip_fault_, fault) == fault) return;
  if (chip_) {
    host_.online();
  } else {
    host_.offline(fault);
  }
}

// Returns why there is no chip, or nothing.
std::string Bank::reach_chip() {
  if (chip_ && is_present(*chip_)) return "";
  if (chip_) {
    outputs_.clear();
    release_all_but({});
    chip_.reset();
    return "the GPIO chip has gone";
  }
  try {
    chip_ = find_chip(wiring_.chip);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

void Bank::claim_inputs() {
  std::map<unsigned, std::unique_ptr<Line>> fresh;
  for (const auto& [line, wired] : wiring_.inputs) {
    if (inputs_.contains(line)) continue;
    const bool known_missing = !troubles_[line].empty();
    const auto claim = [&] { fresh.emplace(line, chip_->claim_input(line, wired.bias)); };
    if (!try_on(line, wired.name, claim) && !known_missing) host_.report(wired.name, nullptr);
  }
  if (!fresh.empty()) std::this_thread::sleep_for(bias_settling);
  for (auto& [line, claimed] : fresh) {
    const InputWiring& wired = wiring_.inputs.at(line);
    try_on(line, wired.name, [&] { inputs_.try_emplace(line, host_, wired, std::move(claimed)); });
  }
}

// Claims the line if need be, and leaves it alone if its level is right.
bool Bank::drive(unsigned line, bool value) {
  const OutputWiring& wired = wiring_.outputs.at(line);
  const bool level = wired.level_for(value);
  return try_on(line, wired.name, [&] {
    if (!outputs_.contains(line))
      outputs_.emplace(line, Output{chip_->claim_output(line, level), level});
    Output& output = outputs_.at(line);
    if (output.level != level) output.line->drive(level);
    output.level = level;
  });
}

bool Bank::value_of(const OutputWiring& output) const {
  const auto value = values_.find(output.name);
  return value == values_.end() ? output.initial : value->second;
}

void Bank::release_all_but(const Wiring& kept) {
  for (const auto& [line, wired] : wiring_.inputs) {
    if (kept.inputs.contains(line) && kept.inputs.at(line) == wired) continue;
    lose_input(line);
    set_trouble(line, "");
  }
  for (const auto& [line, wired] : wiring_.outputs) {
    if (kept.outputs.contains(line)) continue;
    // A Pi goes on driving a line that is let go.
    if (outputs_.contains(line)) drive(line, wired.initial);
    outputs_.erase(line);
    set_trouble(line, "");
  }
}

void Bank::lose_input(unsigned line) {
  if (inputs_.erase(line) != 0) host_.report(wiring_.inputs.at(line).name, nullptr);
}

// Makes a call's failure the trouble of that line alone, and ends the trouble if it works.
bool Bank::try_on(unsigned line, const std::string& name, const std::function<void()>& call) {
  try {
    call();
    set_trouble(line, "");
    return true;
  } catch (const std::system_error& error) {
    set_trouble(line, fmt::format("{}: {}", name, explain(*chip_, line, error)));
    return false;
  }
}

void Bank::set_trouble(unsigned line, const std::string& text) {
  if (std::exchange(troubles_[line], text) != text) {
    host_.trouble(fmt::format("line {}", line), text);
  }
}

}  // namespace belfry::gpio
