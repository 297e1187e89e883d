#include "connection.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <unordered_set>

#include <belfry/time.hpp>

namespace belfry::mqtt {

using namespace std::chrono_literals;
using Stage = Client::Stage;

Connection::Connection(const Broker& broker, Host host, Receiver receiver,
                       const std::stop_token& stop)
    : broker_(broker),
      host_(host),
      receiver_(std::move(receiver)),
      alarm_(eventfd(0, EFD_CLOEXEC), "cannot make a descriptor"),
      stop_(stop),
      on_stop_(stop, [this] { rouse(); }) {}

Connection::~Connection() {
  Lock lock(mutex_);
  if (!client_) return;
  if (client_->stage() == Stage::connected && silence_ < broker_.timeout) close(lock);
  answer_confirmed(lock);
  std::vector<uint64_t> oldest_first;
  oldest_first.reserve(attempts_.size());
  for (const auto& [id, attempt] : attempts_) oldest_first.push_back(attempt);
  std::ranges::sort(oldest_first);
  for (const uint64_t attempt : oldest_first)
    host_.answer(attempt, Answer::unknown("the connection ended before the broker confirmed it"));
  for (const auto& [attempt, publication] : held_back_) {
    if (attempt) host_.answer(*attempt, Answer::retry("the connection ended before it was sent"));
  }
}

void Connection::close(Lock& lock) {
  // An attempt that ends `done` now is not sent again after the restart.
  const auto deadline = Clock::now() + 500ms;
  while (!attempts_.empty() && client_->fault().empty() && Clock::now() < deadline)
    exchange(lock, deadline);
  if (!client_->fault().empty()) return;
  client_->say_goodbye();
  // Closing on unread bytes would reset the socket. The broker would then miss our last
  // acknowledgements, and send those events again.
  pollfd end{client_->socket(), POLLRDHUP, 0};
  poll(&end, 1, 1000);
}

void Connection::rouse() const { eventfd_write(alarm_.get(), 1); }

Duration Connection::beat() const { return std::min<Duration>(1s, broker_.timeout / 4); }

void Connection::write() {
  client_->write();
  last_write_ = Clock::now();
}

// Waits for the broker once, and deals with what it has sent.
void Connection::exchange(Lock& lock, Clock::time_point deadline) {
  write();
  if (!client_->news.confirmed.empty()) return answer_confirmed(lock);
  if (!client_->fault().empty()) return;

  std::array<pollfd, 2> watched{
      {{client_->socket(), client_->wanted_events(), 0}, {alarm_.get(), POLLIN, 0}}};
  const bool unread = client_->has_unread();
  const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
  will_write_ = false;
  lock.unlock();
  poll(watched.data(), watched.size(), unread || left < 0ms ? 0 : static_cast<int>(left.count()));
  if (eventfd_t count = 0; watched[1].revents != 0) eventfd_read(alarm_.get(), &count);
  lock.lock();
  will_write_ = true;
  if (watched[0].revents == 0 && !unread) return;

  heard_ |= (watched[0].revents & POLLIN) != 0;
  client_->read(watched[0].revents);
  const std::vector<Message> messages = std::exchange(client_->news.messages, {});
  if (start_ != Start::resume && client_->had_session()) return;
  lock.unlock();
  for (const Message& message : messages) receiver_(message);
  lock.lock();
}

void Connection::send(std::optional<uint64_t> attempt, const Publication& publication) {
  const int id = client_->publish(publication);
  if (attempt) attempts_[id] = *attempt;
  if (publication.qos == 2) unfinished_ = id;
}

void Connection::answer_confirmed(Lock& lock) {
  std::vector<uint64_t> done;
  for (const int id : std::exchange(client_->news.confirmed, {})) {
    if (const auto found = attempts_.extract(id)) done.push_back(found.mapped());
    if (id == unfinished_) unfinished_.reset();
  }
  if (!unfinished_ && !held_back_.empty()) {
    std::apply(std::bind_front(&Connection::send, this), held_back_.front());
    held_back_.pop_front();
  }
  lock.unlock();
  for (const uint64_t attempt : done) host_.answer(attempt, Answer::done());
  lock.lock();
}

// Silence is counted in beats, so that a pause of our own is not taken for the broker's.
template <class Condition>
bool Connection::wait_one_beat(Lock& lock, const Condition& done) {
  for (const auto deadline = Clock::now() + beat(); Clock::now() < deadline;) {
    if (client_->choked()) throw Choked(client_->fault());
    if (!client_->fault().empty()) throw std::runtime_error(client_->fault());
    if (stop_.stop_requested()) throw std::runtime_error("stopped");
    if (done()) return true;
    exchange(lock, deadline);
  }
  silence_ = std::exchange(heard_, false) ? 0ms : silence_ + beat();
  if (silence_ >= broker_.timeout) {
    throw std::runtime_error("the broker at " + broker_.address.text() + " has not answered for " +
                             describe(broker_.timeout));
  }
  if (client_->stage() != Stage::connected) return false;
  client_->keep_alive();
  // The library has no ping on demand. This too is answered, and changes nothing.
  if (silence_ + beat() >= broker_.timeout / 5) client_->unsubscribe("belfry/heartbeat");
  return false;
}

bool Connection::open(const std::vector<std::string>& addresses, Start start) {
  Lock lock(mutex_);
  start_ = start;
  for (const std::string& address : addresses) {
    try {
      silence_ = {};
      client_.emplace(broker_, address, start == Start::wipe);
      while (!wait_one_beat(lock, [&] { return client_->stage() == Stage::connected; })) {
      }
      break;
    } catch (const std::runtime_error&) {
      if (!client_ || client_->stage() != Stage::dialling || &address == &addresses.back()) throw;
    }
  }
  return client_->had_session();
}

// Subscribing comes first, so that a topic in both an old and a new filter is never missed.
std::vector<std::string> Connection::change_subscriptions(
    const std::vector<Subscription>& wanted, const std::vector<std::string>& unwanted) {
  Lock lock(mutex_);
  Client::News& news = client_->news;
  news.answered.clear();
  news.refused.clear();
  std::vector<int> requests;
  requests.reserve(wanted.size() + unwanted.size());
  for (const Subscription& it : wanted) requests.push_back(client_->subscribe(it));
  for (const std::string& it : unwanted) requests.push_back(client_->unsubscribe(it));

  std::unordered_set<int> open(requests.begin(), requests.end());
  const auto all_answered = [&] {
    for (const int id : std::exchange(news.answered, {})) open.erase(id);
    return open.empty();
  };
  while (!wait_one_beat(lock, all_answered)) {
  }
  std::vector<std::string> refused;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::ranges::count(news.refused, requests[i]) != 0) refused.push_back(wanted[i].filter);
  }
  return refused;
}

bool Connection::watch() {
  Lock lock(mutex_);
  client_->news.answered.clear();
  wait_one_beat(lock, [&] { return std::exchange(woken_, false); });
  return silence_ < broker_.timeout / 5;
}

void Connection::wake() {
  const Lock lock(mutex_);
  woken_ = true;
  rouse();
}

// A lone publish goes out from this thread, which saves waking the other. Those that follow it
// closely are left to that one, which sends them together, unless a flood is holding it up.
void Connection::publish(std::optional<uint64_t> attempt, const Publication& publication) {
  Lock lock(mutex_);
  if (!client_ || client_->stage() != Stage::connected || !client_->fault().empty()) {
    lock.unlock();
    if (attempt) host_.answer(*attempt, Answer::retry("not connected to the broker"));
    return;
  }
  if (publication.qos == 2 && unfinished_) {
    held_back_.emplace_back(attempt, publication);
    return;
  }
  const bool alone = attempts_.empty();
  send(attempt, publication);
  if (alone || Clock::now() - last_write_ > 2ms) write();
  const bool unwritten = (client_->wanted_events() & POLLOUT) != 0 || !client_->fault().empty();
  if (unwritten && !std::exchange(will_write_, true)) rouse();
  if (alone && publication.qos == 0) answer_confirmed(lock);
}

void Connection::cancel(uint64_t attempt) {
  Lock lock(mutex_);
  if (erase_if(attempts_, [&](const auto& it) { return it.second == attempt; }) == 0 &&
      erase_if(held_back_, [&](const auto& it) { return it.first == attempt; }) == 0) {
    return;
  }
  lock.unlock();
  host_.answer(attempt, Answer::unknown("the broker has not confirmed it"));
}

}  // namespace belfry::mqtt
