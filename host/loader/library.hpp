#pragma once

#include <string>

#include <belfry/plugin.h>

namespace belfry {

// Loads a plugin into this process, for good. Throws std::runtime_error with the cause.
const belfry_plugin& load_library(const std::string& file);

}  // namespace belfry
