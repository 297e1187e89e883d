#pragma once

#include <stdexcept>

namespace belfry {

// Text that a user wrote makes no sense. Whoever catches this knows the file and the line.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace belfry
