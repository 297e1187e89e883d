// What libFuzzer and the seeded test both run.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace belfry::fuzz {

struct Target {
  std::string name;
  // Throws if the input breaks a promise.
  void (*run)(std::string_view input);
  std::vector<std::string> seeds;
};

// Of no type that the product catches.
struct Broken : std::exception {
  explicit Broken(const char* text) : promise(text) {}
  const char* what() const noexcept override { return promise; }
  const char* promise;
};

inline void require(bool kept, const char* promise) {
  if (!kept) throw Broken(promise);
}

// What `read` gives, or nothing if it refuses its input in the proper way.
template <class Refusal, class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0', "a refusal gives its reason");
    return std::nullopt;
  }
}

// Cuts an input into the parts that a target needs.
inline std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

std::vector<Target> language_targets();
std::vector<Target> stream_targets();
std::vector<Target> device_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto& some : {language_targets(), stream_targets(), device_targets()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace belfry::fuzz
