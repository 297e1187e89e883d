#pragma once

#include <belfry/plugin.h>
#include <belfry/value.hpp>

namespace belfry {

// Makes a stage from the `type` and `options` in `request`, and puts a few events to it, with the
// request's `prepared` and `triggers`. Returns a list of {message} if the stage refuses its
// options. Throws std::runtime_error if it breaks its contract.
Value try_stage(const belfry_plugin& plugin, const Value& request);

}  // namespace belfry
