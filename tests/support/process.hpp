#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/folder.hpp"

namespace belfry::test {

using Command = std::vector<std::string>;

// A program in a process group of its own, which is killed when this goes. A program that is
// not installed throws, so a missing peer fails its test. Use `env` to give it variables.
class Process {
 public:
  explicit Process(const Command& command, const std::string& input = "");
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool running();
  // The exit status, or 128 and the signal. Throws if it does not end.
  int wait();
  std::string out() const;
  std::string err() const;

 private:
  Folder files_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

Result run(const Command& command, const std::string& input = "");

}  // namespace belfry::test
