#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace belfry::audio {

// Owns what a call such as socket() returned, and throws if that call failed.
class Descriptor {
 public:
  Descriptor(int number, const char* purpose) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), purpose);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace belfry::audio
