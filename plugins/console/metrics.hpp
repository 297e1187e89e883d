#pragma once

#include <string>

#include <belfry/value.hpp>

namespace belfry::console {

// A status in Prometheus's text format.
std::string metrics_of(const Value& status);

}  // namespace belfry::console
