// The seam: all that belfry asks of libgpiod. libgpiod1.cpp or libgpiod2.cpp provides it.
//
// Levels here are electrical, so true is high. Every failure throws std::system_error.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace belfry::gpio {

// The kernel stamps edges with this clock.
using Clock = std::chrono::steady_clock;

enum class Bias : uint8_t { as_is, disabled, pull_up, pull_down };

struct Edge {
  bool level;
  Clock::time_point at;
};

// A claim on one line, which lasts as long as this does. It must go before its chip.
class Line {
 public:
  virtual ~Line() = default;

  virtual bool level() = 0;
  virtual void drive(bool level) = 0;
  // Readable while an input has edges waiting.
  virtual int descriptor() = 0;
  // Every edge that waits, oldest first. Blocks if there is none.
  virtual std::vector<Edge> read_edges() = 0;
};

class Chip {
 public:
  static std::unique_ptr<Chip> open(const std::string& path);
  virtual ~Chip() = default;

  // The kernel's own, such as gpiochip0.
  virtual std::string name() = 0;
  virtual std::string label() = 0;
  virtual unsigned line_count() = 0;
  // The name that the line's present holder gave, if any. This always asks the kernel.
  virtual std::string holder(unsigned line) = 0;
  virtual std::unique_ptr<Line> claim_input(unsigned line, Bias bias) = 0;
  // The line has this level from the moment that it is an output.
  virtual std::unique_ptr<Line> claim_output(unsigned line, bool level) = 0;
};

// What other programs see as the holder of our lines.
inline constexpr const char* holder_name = "belfry";
// The kernel keeps this many edges for a line.
inline constexpr unsigned edge_queue_size = 16;

// Both versions of libgpiod fail with -1 or a null pointer, and errno.
inline int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

template <class Object>
Object* checked(Object* result) {
  checked(result == nullptr ? -1 : 0);
  return result;
}

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
Owned<Object> own(Object* result, void (*release)(Object*)) {
  return {checked(result), release};
}

}  // namespace belfry::gpio
