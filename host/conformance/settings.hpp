#pragma once

#include <map>

#include "language/declarations.hpp"

namespace belfry {

// Options and parameters for a plugin under test: those that its author gives, and made-up ones.
class Settings {
 public:
  enum class MakeUp : uint8_t { nothing, required, all };

  struct Prepared {
    Value values;
    std::string problem{};  // why they cannot be used
  };

  // Each word is OPTION=VALUE or OPERATION.PARAMETER=VALUE. Throws std::invalid_argument.
  explicit Settings(const std::vector<std::string>& words);

  // Throws std::invalid_argument if no type in a plugin's description takes one of the settings.
  void check_names(const Value& plugin) const;
  // `prefix` is empty for options, and an operation's name and a dot for its parameters.
  bool has_any(const Options& options, const std::string& prefix) const;
  Prepared prepare(const Options& options, const std::string& prefix, MakeUp make_up) const;

 private:
  std::map<std::string, std::string> given_;
};

}  // namespace belfry
