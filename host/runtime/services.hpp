#pragma once

#include <string>

#include "runtime/committer.hpp"

namespace belfry {

// What the parts of a running site share.
struct Services {
  Loop& loop;
  Engine& engine;
  Journal& journal;
  Committer& committer;
  std::string state_folder;
  std::string installation;
};

// No signal from outside may be longer.
constexpr size_t longest_signal = 4096;

}  // namespace belfry
