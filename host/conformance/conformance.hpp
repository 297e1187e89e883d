// Tries whether a plugin keeps the contract of the C interface.
#pragma once

#include <functional>

#include "conformance/settings.hpp"

namespace belfry {

struct Finding {
  enum class Result : uint8_t { passed, failed, skipped };

  std::string check;
  Result result = Result::passed;
  std::string detail{};
};

struct Examination {
  std::string file;
  Settings settings;
  std::string only_type;  // empty for all
  // Lets devices reach their equipment. Nothing is then made up for them.
  bool operate = false;
  Duration time_to_answer{};
};

// Throws std::invalid_argument for a setting or a type that the plugin does not have.
void examine(const Examination& examination, const std::function<void(const Finding&)>& tell);

}  // namespace belfry
