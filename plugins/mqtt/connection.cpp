#include "connection.hpp"

#include <mqtt/async_client.h>
#include <openssl/err.h>

#include <optional>

#include <belfry/time.hpp>

#include "sockets.hpp"

namespace belfry::mqtt {
namespace {

namespace paho = ::mqtt;
using namespace std::chrono_literals;

// After a second with nothing to read, paho's receive thread sleeps for 100 ms.
constexpr auto beat = 500ms;
// Paho's default of 100 makes a burst of publishes throw. The host's queue is the real bound.
constexpr int most_buffered = 100'000;
constexpr int subscription_refused = 0x80;

// All clients share two threads, and paho mixes up starting them with stopping them.
std::mutex paho_threads;

class Listener : public paho::iaction_listener {
 public:
  using Handler = std::function<void(const paho::token&)>;
  explicit Listener(Handler handler) : handler_(std::move(handler)) {}

 private:
  void on_success(const paho::token& token) override { handler_(token); }
  void on_failure(const paho::token& token) override { handler_(token); }

  Handler handler_;
};

paho::create_options create_options() {
  paho::create_options options;
  options.set_max_buffered_messages(most_buffered);
  return options;
}

paho::connect_options connect_options(const Broker& broker, Start start) {
  paho::connect_options options;
  // Left open, paho follows each failure with a try at 3.1, which cannot tell of a session.
  options.set_mqtt_version(MQTTVERSION_3_1_1);
  options.set_clean_session(start == Start::wipe);
  options.set_keep_alive_interval(std::max<std::chrono::milliseconds>(30s, 2 * broker.timeout));
  options.set_connect_timeout(2 * broker.timeout);
  if (!broker.username.empty()) options.set_user_name(broker.username);
  if (!broker.password.empty()) options.set_password(broker.password);
  if (broker.address.tls) {
    paho::ssl_options tls;
    tls.set_enable_server_cert_auth(true);
    tls.set_verify(true);  // the host's name, which paho does not check by default
    tls.set_trust_store(broker.ca);
    tls.set_key_store(broker.cert);
    tls.set_private_key(broker.key);
    options.set_ssl(tls);
  }
  return options;
}

// For paho's thread, where OpenSSL has noted that a handshake was cut short. Why it was is lost:
// paho 1.2 calls an error handler through a pointer that dangles.
std::string refusal(const Address& address, int code) {
  const std::string broker = "the broker at " + address.text();
  if (code == 1) return broker + " does not speak MQTT 3.1.1";
  if (code == 2) return broker + " refused the client_id";
  if (code == 3) return broker + " says that it is unavailable";
  if (code == 4 || code == 5) return broker + " refused the username or password";
  if (!address.tls) return "cannot connect to " + broker;
  const bool in_handshake = ERR_peek_error() != 0;
  ERR_clear_error();
  if (in_handshake) {
    return "the TLS handshake with " + broker + " failed: check ca, cert and this machine's date";
  }
  return "cannot connect to " + broker + ", or its certificate is not for that name";
}

}  // namespace

struct Connection::Paho {
  explicit Paho(Connection& owner)
      : connected([&owner, this](const auto& token) { on_connected(owner, token); }),
        answered([&owner](const auto& /*token*/) { count_answer(owner); }),
        heard([&owner](const auto& token) { note_success(owner, token); }),
        published([&owner](const auto& token) { on_published(owner, token); }),
        client((owner.broker_.address.tls ? "ssl://" : "tcp://") + owner.broker_.address.text(),
               owner.broker_.client_id, create_options()) {
    client.set_connection_lost_handler([&owner](const std::string& /*always empty*/) {
      owner.lose("lost the connection to the broker at " + owner.broker_.address.text());
    });
    client.set_message_callback([&owner](const paho::const_message_ptr& message) {
      owner.heard_ = true;
      if (owner.deaf_) return;
      owner.receiver_(message->get_topic(), message->get_payload(), message->is_retained());
    });
  }

  static bool note_success(Connection& owner, const paho::token& token) {
    if (token.get_return_code() != MQTTASYNC_SUCCESS) return false;
    owner.heard_ = true;
    return true;
  }

  static void count_answer(Connection& owner) {
    const std::scoped_lock lock(owner.mutex_);
    --owner.unanswered_;
    owner.changed_.notify_all();
  }

  // Queued messages follow at once, so this cannot wait for the opening thread.
  void on_connected(Connection& owner, const paho::token& token) {
    const Address& address = owner.broker_.address;
    if (!note_success(owner, token)) return owner.lose(refusal(address, token.get_return_code()));
    send_without_delay(address.port);
    had_session = token.get_connect_response().is_session_present();
    if (!had_session) owner.deaf_ = false;
    count_answer(owner);
  }

  static void on_published(Connection& owner, const paho::token& token) {
    // A failure is the end of the connection, which answers all attempts together.
    if (token.get_return_code() != MQTTASYNC_SUCCESS) return;
    if (token.get_message_id() != 0) owner.heard_ = true;  // at QoS 0 the broker said nothing
    owner.finish(reinterpret_cast<uintptr_t>(token.get_user_context()), Answer::done());
  }

  bool had_session = false;
  Listener connected;
  Listener answered;
  Listener heard;
  Listener published;
  paho::async_client client;  // last, as it calls the listeners while it is destroyed
};

Connection::Connection(const Broker& broker, Host host, Receiver receiver, std::stop_token stop)
    : broker_(broker),
      host_(host),
      receiver_(std::move(receiver)),
      stop_(std::move(stop)),
      nudger_([this] { make_request(); }) {
  const std::scoped_lock lock(paho_threads);
  paho_ = std::make_unique<Paho>(*this);
}

// Destroying the client says goodbye to the broker, and waits for no answer.
Connection::~Connection() {
  std::optional<Linger> linger;
  if (std::unique_lock lock(mutex_); fault_.empty()) {
    // An attempt that ends `done` now is not sent again after the restart.
    closing_ = true;
    changed_.wait_for(lock, beat, [&] { return attempts_.empty() || !fault_.empty(); });
    linger.emplace(broker_.address.port, 1s);
  }
  nudger_.stop();
  {
    const std::scoped_lock lock(paho_threads);
    paho_.reset();
  }
  abandon_attempts();
}

template <class Condition>
bool Connection::wait_one_beat(const Condition& done) {
  std::unique_lock lock(mutex_);
  const bool met = changed_.wait_for(lock, stop_, beat, [&] { return !fault_.empty() || done(); });
  if (!fault_.empty()) throw std::runtime_error(fault_);
  if (stop_.stop_requested()) throw std::runtime_error("stopped");
  if (met) return true;
  lock.unlock();

  // Counted in beats, so that a pause of our own is not taken for the broker's.
  silence_ = heard_.exchange(false) ? 0ms : silence_ + beat;
  if (silence_ >= broker_.timeout) {
    lose("the broker at " + broker_.address.text() + " has not answered for " +
         describe(broker_.timeout));
  }
  make_request();
  return false;
}

bool Connection::open(Start start) {
  deaf_ = start != Start::resume;
  unanswered_ = 1;
  {
    const std::scoped_lock lock(paho_threads);
    paho_->client.connect(connect_options(broker_, start), nullptr, paho_->connected);
  }
  while (!wait_one_beat([&] { return unanswered_ == 0; })) {
  }
  return paho_->had_session;
}

// Subscribing comes first, so that a topic in both an old and a new filter is never missed.
std::vector<std::string> Connection::change_subscriptions(
    const std::vector<Subscription>& wanted, const std::vector<std::string>& unwanted) {
  unanswered_ = wanted.size() + unwanted.size();
  std::vector<paho::token_ptr> tokens;
  try {
    for (const auto& [filter, qos] : wanted) {
      tokens.push_back(paho_->client.subscribe(filter, qos, nullptr, paho_->answered));
    }
    for (const auto& filter : unwanted) paho_->client.unsubscribe(filter, nullptr, paho_->answered);
  } catch (const paho::exception& error) {
    lose("cannot subscribe: " + error.get_message());
  }
  nudger_.arm();
  while (!wait_one_beat([&] { return unanswered_ == 0; })) {
  }
  std::vector<std::string> refused;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (tokens[i]->get_return_code() == subscription_refused) refused.push_back(wanted[i].filter);
  }
  return refused;
}

bool Connection::watch() {
  wait_one_beat([&] { return std::exchange(woken_, false); });
  return silence_ == 0ms;
}

void Connection::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

// One that the broker answers, and that changes nothing.
void Connection::make_request() try {
  paho_->client.unsubscribe("belfry/heartbeat", nullptr, paho_->heard);
} catch (const paho::exception&) {  // NOLINT(bugprone-empty-catch): not connected, as it will say
}

void Connection::lose(std::string why) {
  const std::scoped_lock lock(mutex_);
  if (fault_.empty()) fault_ = std::move(why);
  changed_.notify_all();
}

void Connection::publish(uint64_t attempt, Publication publication) {
  const auto ticket = static_cast<uintptr_t>(attempt);
  {
    const std::scoped_lock lock(mutex_);
    attempts_.emplace(ticket, attempt);
  }
  try {
    paho_->client.publish(
        paho::message::create(std::move(publication.topic), std::move(publication.payload),
                              publication.qos, publication.retain),
        reinterpret_cast<void*>(ticket),  // NOLINT(performance-no-int-to-ptr)
        paho_->published);
  } catch (const paho::exception& error) {
    finish(ticket, Answer::retry("cannot publish: " + error.get_message()));
  }
  const std::scoped_lock lock(mutex_);
  if (!attempts_.empty()) nudger_.arm();
}

void Connection::cancel(uint64_t attempt) {
  finish(static_cast<uintptr_t>(attempt), Answer::unknown("the broker has not confirmed it"));
}

void Connection::finish(uintptr_t ticket, const Answer& answer) {
  std::unique_lock lock(mutex_);
  const auto found = attempts_.extract(ticket);
  if (found.empty()) return;
  if (attempts_.empty()) {
    nudger_.disarm();
    if (closing_) changed_.notify_all();
  }
  lock.unlock();
  host_.answer(found.mapped(), answer);
}

void Connection::abandon_attempts() {
  std::vector<uint64_t> oldest_first;
  oldest_first.reserve(attempts_.size());
  for (const auto& [ticket, attempt] : attempts_) oldest_first.push_back(attempt);
  std::ranges::sort(oldest_first);
  const Answer answer = Answer::unknown(fault_.empty() ? "the device was stopped" : fault_);
  for (const uint64_t attempt : oldest_first) host_.answer(attempt, answer);
}

}  // namespace belfry::mqtt
