#include "console/sessions.hpp"

#include "console/secrets.hpp"

namespace belfry::console {
namespace {

constexpr size_t most_per_user = 32;

}  // namespace

Sessions::Sessions(Host host, const Value& memory, const Settings& settings)
    : host_(host), settings_(settings) {
  for (const auto& [key, it] : memory.members()) {
    sessions_.emplace(key.string(), Session{it["user"].string(), it["password"].string()});
  }
  prune();
}

std::string Sessions::open(const User& user) {
  std::vector<std::pair<Clock::time_point, std::string>> theirs;
  for (const auto& [key, it] : sessions_) {
    if (settings_.user(it.user) == &user) theirs.emplace_back(it.used, key);
  }
  if (theirs.size() >= most_per_user) sessions_.erase(std::ranges::min(theirs).second);
  std::string token = random_token();
  sessions_.emplace(digest(token), Session{user.name, digest(user.hash)});
  store();
  return token;
}

const User* Sessions::user_of(std::string_view token) {
  const auto found = sessions_.find(digest(token));
  if (found == sessions_.end() || !is_live(found->second)) return nullptr;
  found->second.used = Clock::now();
  return settings_.user(found->second.user);
}

void Sessions::close(std::string_view token) {
  if (sessions_.erase(digest(token)) != 0) store();
}

void Sessions::prune() {
  if (std::erase_if(sessions_, [&](const auto& it) { return !is_live(it.second); }) != 0) store();
}

bool Sessions::is_live(const Session& session) const {
  const User* user = settings_.user(session.user);
  return user != nullptr && digest(user->hash) == session.password &&
         Clock::now() - session.used < settings_.sign_out_after;
}

void Sessions::store() const {
  Value memory = Value::object();
  for (const auto& [key, it] : sessions_) {
    memory.add(key, Value::object({{"user", it.user}, {"password", it.password}}));
  }
  host_.remember(memory);
}

}  // namespace belfry::console
