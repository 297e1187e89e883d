#pragma once

#include <string>
#include <vector>

#include "pack/diagnostics.hpp"

namespace belfry {

// Runs a site until SIGTERM or SIGINT. Returns the pack's errors if nothing could start, and throws
// std::runtime_error if the state folder cannot be used.
std::vector<Diagnostic> run_site(const std::string& site, const std::string& state_folder);

}  // namespace belfry
