// Checks values against declared options, and prepares them as plugins receive them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "language/declarations.hpp"

namespace belfry {

struct Conformer {
  enum class Input : uint8_t {
    options,              // as written in a pack
    written_parameters,   // the same, with null for what depends on the event
    rendered_parameters,  // from outside, and so converted wherever the meaning is plain
  };

  struct Problem {
    Value path;
    std::string message;
    bool about_key = false;
  };

  // Gives the secret for { env = } or { file = }. Throws SyntaxError.
  using Reveal = std::function<Value(const Value& reference)>;

  Input input = Input::options;
  std::string_view folder{};  // that files are relative to
  bool files_must_exist = true;
  Reveal reveal{};
  std::vector<std::string> other_keys{};  // which the caller reads, and are passed over

  std::vector<Problem> problems{};

  Value table(const Value& given, const Options& options) { return table(given, options, nullptr); }

 private:
  struct Path {
    const Path* parent;
    Value step;
  };

  Value table(const Value& given, const Options& options, const Path* path);
  Value option(const Value& given, const OptionSpec& spec, const Path& path);
  Value one_or_list(const Value& given, const OptionSpec& spec, const Path& path);
  Value one(const Value& given, const OptionSpec& spec, const Path& path);
  Value scalar(const Value& given, const OptionSpec& spec) const;
  Value text(const Value& given, const OptionSpec& spec) const;
  Value file(const Value& given, const OptionSpec& spec) const;
  void add(const Path* path, std::string message, bool about_key = false);
};

// "text", "a number" and so on, for messages.
const char* kind_of(const Value& value);

}  // namespace belfry
