// Large inputs, and what a process uses.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include <belfry/text.hpp>

#include "support/folder.hpp"

namespace belfry::test {

// `text` so many times, with each # in it replaced by its number.
inline std::string times(size_t count, std::string_view text) {
  const auto parts = split(text, '#');
  std::string all;
  for (size_t i = 0; i < count; ++i) {
    all += parts[0];
    for (size_t part = 1; part < parts.size(); ++part) (all += std::to_string(i)) += parts[part];
  }
  return all;
}

inline double mebibytes_of(pid_t pid, const std::string& line = "VmRSS:") {
  const std::string status = read_file("/proc/" + std::to_string(pid) + "/status");
  return std::stod(status.substr(status.find(line) + line.size())) / 1024;
}

inline ptrdiff_t descriptors_of(pid_t pid) {
  return std::ranges::distance(
      std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + "/fd"));
}

// The processor time of the thread that runs the loop.
inline double main_thread_seconds(pid_t pid) {
  return std::stod(read_file("/proc/" + std::to_string(pid) + "/schedstat")) / 1e9;
}

}  // namespace belfry::test
