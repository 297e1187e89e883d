#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include <belfry/descriptor.hpp>
#include <belfry/value.hpp>

struct ssl_ctx_st;
struct ssl_st;

namespace belfry::standby {

// This machine's IP addresses, and whether each one's interface has a carrier.
std::map<std::string, bool, std::less<>> own_addresses();

// Keeps a connection to the other host: TLS 1.3, with the shared key and fresh keys for each
// connection. The first host calls, and the second listens, on its own address alone.
class SecureLink {
 public:
  // Both are called on the link's thread.
  struct Callbacks {
    // What is written to this Unix socket comes out on the other host. Closing it hangs up.
    std::function<void(Descriptor)> connected;
    std::function<void(std::string)> failed;
  };

  // `options` is the pack's [standby].
  SecureLink(Value options, Callbacks callbacks);
  ~SecureLink();

 private:
  void keep_up();
  void try_once();
  Descriptor call(const std::string& own, const std::string& other) const;
  Descriptor answer(const std::string& own, const std::string& other);
  void shake_hands(ssl_st* tls, int socket) const;
  void relay(ssl_st* tls, int socket, int local) const;
  void await(int socket, short events, int milliseconds, const char* what) const;

  Value options_;
  Callbacks callbacks_;
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
  Descriptor listener_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace belfry::standby
