// Who may use the console, and what they may press.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <belfry/option.hpp>
#include <belfry/time.hpp>

namespace belfry::console {

// Each may do all that those before it may.
enum class Role : uint8_t { viewer, operator_, editor };

const char* name_of(Role role);
Role role_named(const Value& name);

struct User {
  std::string name;
  Role role;
  std::string hash;
};

struct Settings {
  explicit Settings(const Value& options);

  static std::vector<Option> declare();
  static void check(const Value& options, const Problems& problems);

  // Phones add a capital and a space, so neither counts.
  const User* user(std::string_view name) const;

  std::map<std::string, User> users;
  Value buttons;
  std::set<std::string, std::less<>> hosts;
  std::string metrics_token;
  Duration sign_out_after;
};

}  // namespace belfry::console
