#include "link.hpp"

namespace belfry::mqtt {
namespace {

using namespace std::chrono_literals;

constexpr auto remember_every = 2s;

}  // namespace

Link::Link(Host host, Broker broker, Interests interests, const Value& memory, Listener& listener)
    : host_(host),
      broker_(std::move(broker)),
      listener_(listener),
      session_(memory, broker_.client_id, broker_.address.text()),
      interests_(std::move(interests)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Interests Link::interests() {
  const std::scoped_lock lock(interests_mutex_);
  return interests_;
}

void Link::change(Interests interests) {
  {
    const std::scoped_lock lock(interests_mutex_);
    interests_ = std::move(interests);
  }
  interests_changed_ = true;
  const std::scoped_lock lock(connection_mutex_);
  if (connection_) connection_->wake();
}

void Link::publish(uint64_t attempt, const Publication& publication) {
  const std::scoped_lock lock(connection_mutex_);
  if (!connection_) return host_.answer(attempt, Answer::retry("not connected to the broker"));
  connection_->publish(attempt, publication);
}

void Link::post(const Publication& publication) {
  const std::scoped_lock lock(connection_mutex_);
  if (connection_) connection_->publish(std::nullopt, publication);
}

void Link::cancel(uint64_t attempt) {
  const std::scoped_lock lock(connection_mutex_);
  if (connection_) connection_->cancel(attempt);
}

void Link::run(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  const auto hang_up = [&](const std::exception& error) {
    disconnect();
    listener_.disconnected();
    if (!stop.stop_requested()) say_offline(error.what());
  };
  while (!stop.stop_requested()) {
    try {
      addresses_ = broker_.address.look_up(stop);
      open_session(stop);
      subscribe();
      listener_.connected();
      say_online();
      keep_watch();
    } catch (const Choked& error) {
      session_.spoil();
      hang_up(error);
    } catch (const std::exception& error) {
      hang_up(error);
    }
    std::condition_variable_any().wait_for(lock, stop, backoff_.next(), [] { return false; });
  }
  if (session_.expected()) host_.remember(session_.memory());
}

bool Link::connect(Start start, const std::stop_token& stop) {
  disconnect();
  auto fresh =
      std::make_unique<Connection>(broker_, host_, std::bind_front(&Link::receive, this), stop);
  {
    const std::scoped_lock lock(connection_mutex_);
    connection_ = std::move(fresh);
  }
  return connection_->open(addresses_, start);
}

void Link::disconnect() {
  std::unique_ptr<Connection> old;  // goes after the lock, as that takes a while
  const std::scoped_lock lock(connection_mutex_);
  old.swap(connection_);
}

// MQTT 3.1.1 has no way to begin a lasting session afresh, so a stale one takes three connections.
void Link::open_session(const std::stop_token& stop) {
  subscribed_ = {};
  const std::optional<Duration> catch_up = interests().catch_up;
  if (!catch_up) {
    connect(Start::wipe, stop);
    return;
  }
  const std::string stale = session_.staleness(Moment::now(), *catch_up);
  const bool present = connect(stale.empty() ? Start::resume : Start::if_absent, stop);
  if (present && !stale.empty()) {
    connect(Start::wipe, stop);
    connect(Start::resume, stop);
  }
  if (!stale.empty() && (present || session_.expected())) {
    host_.note("messages sent while belfry was away are dropped: " + stale);
  } else if (!present && session_.expected()) {
    host_.note("the broker has forgotten the session, so messages sent meanwhile are lost");
  }
  if (!present || !stale.empty()) session_.filters.clear();
  session_.attend(Moment::now());
}

void Link::subscribe() {
  interests_changed_ = false;
  const Filters fresh = interests().filters;
  const auto wanted = fresh.subscriptions_after(subscribed_);
  std::set<std::string> filters;
  for (const Subscription& each : fresh.subscriptions()) filters.insert(each.filter);
  std::vector<std::string> unwanted;
  std::ranges::set_difference(session_.filters, filters, std::back_inserter(unwanted));

  session_.filters.insert(filters.begin(), filters.end());
  host_.remember(session_.memory());
  auto refused = connection_->change_subscriptions(wanted, unwanted);
  session_.filters = std::move(filters);
  subscribed_ = refused.empty() ? fresh : Filters();  // so that a reload asks for those again

  if (refused == refused_) return;
  refused_ = std::move(refused);
  std::string text;
  for (const std::string& filter : refused_) {
    text += (text.empty() ? "the broker refused the subscription to " : ", ") + filter;
  }
  host_.trouble("subscriptions", text);
}

void Link::keep_watch() {
  const bool lasting = interests().catch_up.has_value();
  for (Duration remembered = Moment::now().uptime;;) {
    const bool answering = connection_->watch();
    if (interests_changed_) subscribe();
    if (!answering) continue;
    listener_.beat();
    const Moment now = Moment::now();
    if (lasting) session_.attend(now);
    if (now.uptime - remembered < remember_every) continue;
    remembered = now.uptime;
    if (lasting) host_.remember(session_.memory());
    // Not at once, or two clients with one id would throw each other out ten times a second.
    backoff_.reset();
  }
}

void Link::receive(const Message& message) {
  std::unique_lock lock(interests_mutex_);
  const Meaning meaning = interests_.filters.meaning_of(message.topic);
  lock.unlock();
  if (meaning == Meaning::nothing || (meaning == Meaning::event && message.retained)) return;

  // A queued press arrives before the subscriptions are confirmed, and its actions need the device.
  say_online();
  listener_.receive(message, meaning);
}

void Link::say_online() {
  const std::scoped_lock lock(health_mutex_);
  if (health_ && health_->empty()) return;
  health_.emplace();
  host_.online();
}

void Link::say_offline(const std::string& why) {
  const std::scoped_lock lock(health_mutex_);
  if (std::exchange(health_, why) != why) host_.offline(why);
}

}  // namespace belfry::mqtt
