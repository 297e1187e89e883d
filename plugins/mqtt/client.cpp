#include "client.hpp"

#include <fcntl.h>
#include <mosquitto.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>

namespace belfry::mqtt {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_packets_a_read = 64;
constexpr int subscription_refused = 0x80;

mosquitto* new_handle(const std::string& id, bool clean_session, Client* owner) {
  [[maybe_unused]] static const int once = mosquitto_lib_init();
  mosquitto* handle = mosquitto_new(id.c_str(), clean_session, owner);
  if (handle == nullptr) throw_errno("cannot make a client");
  return handle;
}

// While it lasts, what is written shares packets of the network.
class Cork {
 public:
  explicit Cork(int socket) : socket_(socket) { set(1); }
  Cork(const Cork&) = delete;
  ~Cork() { set(0); }

 private:
  void set(int on) const { setsockopt(socket_, IPPROTO_TCP, TCP_CORK, &on, sizeof on); }

  int socket_;
};

}  // namespace

Client::Client(const Broker& broker, const std::string& address, bool clean_session)
    : broker_(broker),
      handle_(new_handle(broker.client_id, clean_session, this), mosquitto_destroy) {
  mosquitto* handle = handle_.get();
  // Otherwise it acknowledges a message before handing it over.
  mosquitto_threaded_set(handle, true);
  // With Nagle's algorithm, a publish that follows an acknowledgement waits up to 44 ms.
  mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1);
  // The host limits what is under way, and orders the rest by priority.
  mosquitto_int_option(handle, MOSQ_OPT_SEND_MAXIMUM, UINT16_MAX);
  if (!broker.username.empty()) {
    check(mosquitto_username_pw_set(handle, broker.username.c_str(),
                                    broker.password.empty() ? nullptr : broker.password.c_str()));
  }
  if (const auto& will = broker.will) {
    check(mosquitto_will_set(handle, will->topic.c_str(), static_cast<int>(will->payload.size()),
                             will->payload.data(), will->qos, will->retain));
  }
  if (broker.address.tls) {
    tls_.emplace(broker, [](const char*, const char* why) { throw std::runtime_error(why); });
    mosquitto_int_option(handle, MOSQ_OPT_SSL_CTX_WITH_DEFAULTS, 0);
    mosquitto_void_option(handle, MOSQ_OPT_SSL_CTX, tls_->context());
  }
  set_callbacks();
  const auto keep_alive =
      std::max(30s, std::chrono::ceil<std::chrono::seconds>(2 * broker.timeout));
  check(mosquitto_connect_async(handle, address.c_str(), broker.address.port,
                                static_cast<int>(keep_alive.count())));
  socket_ = Descriptor(fcntl(mosquitto_socket(handle), F_DUPFD_CLOEXEC, 0));
  if (socket_.get() < 0) check(MOSQ_ERR_ERRNO);
}

void Client::set_callbacks() {
  static constexpr auto heard = [](void* owner) -> Client& {
    auto& self = *static_cast<Client*>(owner);
    ++self.packets_read_;
    return self;
  };
  mosquitto* handle = handle_.get();
  mosquitto_connect_with_flags_callback_set(handle, [](mosquitto*, void* it, int code, int flags) {
    Client& self = heard(it);
    self.refusal_ = code;
    self.had_session_ = (flags & 1) != 0;
    if (code == 0) self.stage_ = Stage::connected;
  });
  mosquitto_message_callback_set(handle, [](mosquitto*, void* it, const mosquitto_message* got) {
    const std::string_view payload(static_cast<const char*>(got->payload),
                                   static_cast<size_t>(got->payloadlen));
    Client& self = heard(it);
    self.news.messages.push_back({got->topic, std::string(payload), got->retain});
    if (got->qos != 0) ++self.packets_to_write_;
  });
  mosquitto_publish_callback_set(
      handle, [](mosquitto*, void* it, int id) { heard(it).news.confirmed.push_back(id); });
  mosquitto_unsubscribe_callback_set(
      handle, [](mosquitto*, void* it, int id) { heard(it).news.answered.push_back(id); });
  mosquitto_subscribe_callback_set(handle, [](mosquitto*, void* it, int id, int, const int* qos) {
    News& news = heard(it).news;
    news.answered.push_back(id);
    if (*qos == subscription_refused) news.refused.push_back(id);
  });
}

// A greeting is small, and during it the library would ask to write when it has nothing to.
short Client::wanted_events() const {
  if (stage_ == Stage::dialling) return POLLOUT;
  return stage_ == Stage::connected && mosquitto_want_write(handle_.get()) ? POLLIN | POLLOUT
                                                                           : POLLIN;
}

bool Client::has_unread() const {
  const auto* ssl = static_cast<const SSL*>(mosquitto_ssl_get(handle_.get()));
  return ssl != nullptr && SSL_pending(ssl) > 0;
}

void Client::read(short events) {
  const bool broken = (events & (POLLERR | POLLHUP)) != 0;
  if (stage_ == Stage::dialling) {
    if (broken) return check(MOSQ_ERR_NO_CONN);
    stage_ = Stage::greeting;
  }
  const size_t first = packets_read_;
  for (size_t due = first; due == packets_read_ && due - first < most_packets_a_read; ++due) {
    check(mosquitto_loop_read(handle_.get(), 1));
  }
  // The library takes a reset during a TLS handshake for a reason to wait.
  if (stage_ == Stage::greeting && broken) check(MOSQ_ERR_CONN_LOST);
}

void Client::write() {
  if (stage_ == Stage::dialling || !fault_.empty()) return;
  std::optional<Cork> cork;
  if (std::exchange(packets_to_write_, 0) > 1) cork.emplace(socket());
  check(mosquitto_loop_write(handle_.get(), 1));
}

int Client::publish(const Publication& it) {
  int id = 0;
  const int result =
      mosquitto_publish(handle_.get(), &id, it.topic.c_str(), static_cast<int>(it.payload.size()),
                        it.payload.data(), it.qos, it.retain);
  if (result == MOSQ_ERR_INVAL || result == MOSQ_ERR_MALFORMED_UTF8)
    throw std::invalid_argument("the topic has a character that MQTT forbids");
  check(result);
  ++packets_to_write_;
  return id;
}

int Client::subscribe(const Subscription& it) {
  int id = 0;
  check(mosquitto_subscribe(handle_.get(), &id, it.filter.c_str(), it.qos));
  return id;
}

int Client::unsubscribe(const std::string& filter) {
  int id = 0;
  check(mosquitto_unsubscribe(handle_.get(), &id, filter.c_str()));
  return id;
}

void Client::keep_alive() { check(mosquitto_loop_misc(handle_.get())); }

// A goodbye makes the broker drop the will.
void Client::say_goodbye() {
  if (broker_.will) publish(*broker_.will);
  mosquitto_disconnect(handle_.get());
  write();
}

void Client::check(int result) {
  if (result == MOSQ_ERR_SUCCESS || !fault_.empty()) return;
  choked_ = stage_ == Stage::connected && result == MOSQ_ERR_MALFORMED_UTF8;
  fault_ = describe(result);
}

std::string Client::describe(int result) const {
  const std::string broker = "the broker at " + broker_.address.text();
  if (choked_) return broker + " sent a topic with a character that MQTT forbids";
  if (stage_ == Stage::connected) return "lost the connection to " + broker;
  if (result == MOSQ_ERR_MALFORMED_UTF8) return "the username has a character that MQTT forbids";
  if (refusal_ == 1) return broker + " does not speak MQTT 3.1.1";
  if (refusal_ == 2) return broker + " refused the client_id";
  if (refusal_ == 3) return broker + " says that it is unavailable";
  if (refusal_ != 0) return broker + " refused the username or password";
  if (!tls_ || (stage_ == Stage::dialling && result != MOSQ_ERR_TLS))
    return "cannot connect to " + broker;
  return "the TLS handshake with " + broker + " failed: " +
         (tls_->objection().empty() ? "check that it speaks TLS, and takes cert"
                                    : tls_->objection());
}

}  // namespace belfry::mqtt
