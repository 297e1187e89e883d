#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace belfry {

[[noreturn]] inline void throw_errno(const std::string& doing) {
  throw std::system_error(errno, std::generic_category(), doing);
}

// A file descriptor that closes when this goes.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  // Takes the result of a call such as open(), and throws if that failed.
  Descriptor(int result, const char* doing) : number_(result) {
    if (result < 0) throw_errno(doing);
  }
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace belfry
