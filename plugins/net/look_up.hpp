// Finds a host's addresses. Nothing can interrupt that, so it runs on a thread that may be left
// behind, and a device that is stopping need not wait.
#pragma once

#include <functional>
#include <future>
#include <vector>

#include "net/address.hpp"

namespace belfry::net {

// At least one address, each with the port of `where`; or std::runtime_error, which names the host.
std::future<std::vector<Endpoint>> start_look_up(const HostAndPort& where, int family = AF_UNSPEC);

// Waits for that, and throws soon after `give_up` says so.
std::vector<Endpoint> look_up(const HostAndPort& where, const std::function<bool()>& give_up);

}  // namespace belfry::net
