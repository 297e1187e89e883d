#include "standby/secure_link.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace belfry::standby {
namespace {

constexpr int milliseconds_between_tries = 200;
constexpr int milliseconds_to_connect = 1000;
constexpr int milliseconds_to_shake_hands = 5000;
constexpr std::string_view identity = "belfry standby 1";

using Address = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Address address_of(const std::string& host, int64_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw std::runtime_error(gai_strerror(error));
  return {found, freeaddrinfo};
}

std::string text_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return {text.data(), std::strcspn(text.data(), "%")};
}

void turn_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

Descriptor socket_at(const std::string& host, int64_t port) {
  const Address address = address_of(host, port);
  Descriptor made(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                  "cannot make a socket");
  turn_on(made, SOL_SOCKET, SO_REUSEADDR);
  turn_on(made, IPPROTO_TCP, TCP_NODELAY);
  if (bind(made.get(), address->ai_addr, address->ai_addrlen) != 0)
    throw_errno("cannot use port " + std::to_string(port) + " of " + host);
  return made;
}

unsigned write_key(SSL* tls, unsigned char* key) {
  const auto& text = *static_cast<const Value*>(SSL_get_app_data(tls));
  SHA256(reinterpret_cast<const unsigned char*>(text.c_str()), text.size(), key);
  return SHA256_DIGEST_LENGTH;
}

bool must_wait(SSL* tls, int result) {
  const int error = SSL_get_error(tls, result);
  return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
}

// False once the connection has ended.
bool pass_inwards(SSL* tls, int local) {
  std::array<char, 16384> block;
  int size = 0;
  while ((size = SSL_read(tls, block.data(), block.size())) > 0) {
    if (send(local, block.data(), static_cast<size_t>(size), MSG_NOSIGNAL) != size) return false;
  }
  return must_wait(tls, size);
}

}  // namespace

std::map<std::string, bool, std::less<>> own_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw_errno("cannot list this machine's addresses");
  std::map<std::string, bool, std::less<>> all;
  for (const ifaddrs* it = first; it != nullptr; it = it->ifa_next) {
    if (it->ifa_addr != nullptr && it->ifa_addr->sa_family != AF_PACKET)
      all[text_of(it->ifa_addr)] |= (it->ifa_flags & IFF_RUNNING) != 0;
  }
  freeifaddrs(first);
  return all;
}

SecureLink::SecureLink(Value options, Callbacks callbacks)
    : options_(std::move(options)),
      callbacks_(std::move(callbacks)),
      context_(SSL_CTX_new(TLS_method()), SSL_CTX_free),
      stop_(eventfd(0, EFD_CLOEXEC), "cannot make an event") {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  // A Pi 4 has no instructions for AES.
  SSL_CTX_set_ciphersuites(context, "TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_psk_client_callback(
      context, [](SSL* tls, const char*, char* name, unsigned, unsigned char* key, unsigned) {
        name[identity.copy(name, identity.size())] = '\0';
        return write_key(tls, key);
      });
  SSL_CTX_set_psk_server_callback(context,
                                  [](SSL* tls, const char* name, unsigned char* key, unsigned) {
                                    return name == identity ? write_key(tls, key) : 0;
                                  });
  thread_ = std::thread([this] { keep_up(); });
}

SecureLink::~SecureLink() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void SecureLink::keep_up() {
  for (pollfd stop{stop_.get(), POLLIN, 0};;) {
    try {
      try_once();
    } catch (const std::runtime_error& error) {
      callbacks_.failed(error.what());
    }
    if (poll(&stop, 1, milliseconds_between_tries) > 0) return;
  }
}

void SecureLink::try_once() {
  const Value key = options_["key"];
  if (key.is_null()) throw std::runtime_error("the key cannot be read");
  const std::string first = options_["hosts"].items()[0].string();
  const std::string second = options_["hosts"].items()[1].string();
  const auto own = own_addresses();
  const bool calls = own.contains(first);
  if (calls == own.contains(second))
    throw std::runtime_error("this machine must have exactly one of the addresses in `hosts`");
  const Descriptor socket = calls ? call(first, second) : answer(second, first);

  const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context_.get()), SSL_free);
  SSL_set_app_data(tls.get(), const_cast<Value*>(&key));
  SSL_set_fd(tls.get(), socket.get());
  (calls ? SSL_set_connect_state : SSL_set_accept_state)(tls.get());
  // The caller trusts no authority and the listener has no certificate, so only the key will do.
  if (calls) SSL_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  shake_hands(tls.get(), socket.get());

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  const Descriptor local(ends[0]);
  callbacks_.connected(Descriptor(ends[1]));
  relay(tls.get(), socket.get(), local.get());
}

Descriptor SecureLink::call(const std::string& own, const std::string& other) const {
  Descriptor socket = socket_at(own, 0);
  const Address address = address_of(other, options_["port"].integer());
  if (connect(socket.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
    throw_errno("cannot call it");
  await(socket.get(), POLLOUT, milliseconds_to_connect, "it does not answer");
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot call it");
  return socket;
}

// A stranger is dropped unread, so that it cannot keep the other host waiting.
Descriptor SecureLink::answer(const std::string& own, const std::string& other) {
  if (listener_.get() < 0) {
    listener_ = socket_at(own, options_["port"].integer());
    listen(listener_.get(), SOMAXCONN);
  }
  while (true) {
    await(listener_.get(), POLLIN, -1, "it has not called");
    sockaddr_storage storage{};
    auto* caller = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    Descriptor socket(accept4(listener_.get(), caller, &size, SOCK_NONBLOCK | SOCK_CLOEXEC),
                      "cannot take its call");
    if (text_of(caller) == other) return socket;
  }
}

void SecureLink::shake_hands(SSL* tls, int socket) const {
  ERR_clear_error();
  for (int result = 0; (result = SSL_do_handshake(tls)) != 1;) {
    if (!must_wait(tls, result)) {
      const char* reason = ERR_reason_error_string(ERR_get_error());
      throw std::runtime_error(std::string("TLS failed (") +
                               (reason != nullptr ? reason : "it hung up") +
                               "); do both hosts have the same key?");
    }
    await(socket, SSL_want_write(tls) ? POLLOUT : POLLIN, milliseconds_to_shake_hands,
          "it does not answer");
  }
}

void SecureLink::relay(SSL* tls, int socket, int local) const {
  std::array<char, 16384> block;
  ssize_t unsent = 0;
  while (pass_inwards(tls, local)) {
    if (unsent <= 0) unsent = recv(local, block.data(), block.size(), MSG_DONTWAIT);
    if (unsent == 0) return;
    if (unsent > 0) {
      const int result = SSL_write(tls, block.data(), static_cast<int>(unsent));
      if (result > 0) unsent = 0;
      if (result > 0) continue;
      if (!must_wait(tls, result)) return;
    }
    const bool blocked = unsent > 0;
    std::array<pollfd, 3> wanted{{{socket, static_cast<short>(POLLIN | (blocked ? POLLOUT : 0)), 0},
                                  {local, static_cast<short>(blocked ? 0 : POLLIN), 0},
                                  {stop_.get(), POLLIN, 0}}};
    poll(wanted.data(), wanted.size(), -1);
    if (wanted[2].revents != 0 || (blocked && wanted[1].revents != 0)) return;
  }
}

void SecureLink::await(int socket, short events, int milliseconds, const char* what) const {
  std::array<pollfd, 2> wanted{{{socket, events, 0}, {stop_.get(), POLLIN, 0}}};
  TEMP_FAILURE_RETRY(poll(wanted.data(), wanted.size(), milliseconds));
  if (wanted[0].revents == 0 || wanted[1].revents != 0) throw std::runtime_error(what);
}

}  // namespace belfry::standby
