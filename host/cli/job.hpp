#pragma once

#include "runtime/job.hpp"

namespace belfry {

// What a running site has a process of its own do.
Value do_job(const Value& request);

}  // namespace belfry
