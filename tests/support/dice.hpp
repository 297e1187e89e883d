#pragma once

#include <random>
#include <string>

namespace belfry::test {

// Seeded choices, for tests that make up their own input.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t odds) { return below(odds) == 0; }
  std::string pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[below(choices.size())]);
  }

 private:
  std::mt19937 random_;
};

}  // namespace belfry::test
