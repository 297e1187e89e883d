// What it costs to run belfry once.
#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "support/live_site.hpp"

namespace belfry::test {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Of all of a running process's threads.
inline double processor_seconds(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error("a process has gone");
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

struct Cost {
  double wall_seconds = 1e9;
  double seconds = 1e9;  // of processor time
  double bytes = 0;      // at the peak
};

// The least of several runs. Throws if one fails.
inline Cost cost_of(const Command& arguments, int rounds = 5) {
  const Command command = belfry_command(arguments);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  Cost best;
  for (int round = 0; round < rounds; ++round) {
    std::fflush(stdout);
    const Stopwatch watch;
    const pid_t pid = fork();
    if (pid == 0 && std::freopen("/dev/null", "w", stdout) != nullptr)
      execvp(words[0], words.data());
    if (pid == 0) _exit(1);
    int status = 0;
    rusage used{};
    if (wait4(pid, &status, 0, &used) != pid || status != 0)
      throw std::runtime_error("belfry " + arguments.at(0) + " failed");
    const auto seconds = [](timeval it) {
      return static_cast<double>(it.tv_sec) + (static_cast<double>(it.tv_usec) / 1e6);
    };
    best = {std::min(best.wall_seconds, watch.seconds()),
            std::min(best.seconds, seconds(used.ru_utime) + seconds(used.ru_stime)),
            static_cast<double>(used.ru_maxrss) * 1024};
  }
  return best;
}

}  // namespace belfry::test
