// The far side of the wires: a chip of the kernel's gpio-sim driver. Only for the guest.
#pragma once

#include <string>

namespace belfry::test {

// Has 32 lines, all pulled low at first.
class SimulatedChip {
 public:
  explicit SimulatedChip(const std::string& label = "pinctrl-rp1");
  SimulatedChip(const SimulatedChip&) = delete;
  ~SimulatedChip();

  const std::string& name() const { return name_; }
  std::string path() const { return "/dev/" + name_; }

  void pull(unsigned line, bool high) const;
  bool is_high(unsigned line) const;
  // All that was done to a line, however briefly, as in "input" or "output high, low, high".
  // A claim starts with its direction. Making another chip starts every history afresh.
  std::string history(unsigned line) const;

 private:
  std::string line_file(unsigned line, const std::string& file) const;

  std::string settings_;
  std::string name_;
  std::string device_;
  unsigned first_number_ = 0;
};

// Holds a line as another program would, under the name "rival".
class Rival {
 public:
  Rival(const SimulatedChip& chip, unsigned line);
  Rival(const Rival&) = delete;
  ~Rival();

 private:
  int descriptor_;
};

}  // namespace belfry::test
