#pragma once

#include <string>
#include <vector>

#include <belfry/plugin.h>

namespace belfry {

// Loads a plugin into this process, for good. Throws std::runtime_error with the cause.
const belfry_plugin& load_library(const std::string& file);

// What a library exports besides belfry_describe, demangled. This does not load it.
std::vector<std::string> stray_symbols(const std::string& file);

}  // namespace belfry
