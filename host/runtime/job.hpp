// Slow work for the control socket, done in a short-lived belfry so that it cannot hurt the site.
#pragma once

#include <belfry/value.hpp>

namespace belfry {

// Follows `child_argument` where a plugin's file would.
constexpr std::string_view job_argument = "--job";

// Blocks until the job has ended, and gives its reply as the control socket would.
Value ask_job(const Value& request);

// The main function of a job's process. `work` gives the reply.
[[noreturn]] void run_as_job(Value (*work)(const Value& request));

}  // namespace belfry
