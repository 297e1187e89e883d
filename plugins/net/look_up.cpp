#include "net/look_up.hpp"

#include <netdb.h>

#include <memory>
#include <thread>

namespace belfry::net {

std::future<std::vector<Endpoint>> start_look_up(const HostAndPort& where, int family) {
  std::packaged_task task([where, family] {
    addrinfo wanted{};
    wanted.ai_family = family;
    wanted.ai_socktype = SOCK_STREAM;  // or each address would come once for each type
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(where.host.c_str(), nullptr, &wanted, &found); error != 0) {
      throw std::runtime_error("cannot find " + where.host + ": " + gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
    std::vector<Endpoint> addresses;
    for (; found != nullptr; found = found->ai_next) {
      addresses.push_back(Endpoint(found->ai_addr).with_port(where.port));
    }
    return addresses;
  });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

std::vector<Endpoint> look_up(const HostAndPort& where, const std::function<bool()>& give_up) {
  auto result = start_look_up(where);
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (give_up()) throw std::runtime_error("interrupted");
  }
  return result.get();
}

}  // namespace belfry::net
