// belfry-password: makes the hash that a console's user has in the pack.
#include <unistd.h>

#include <cstring>
#include <iostream>

#include "console/secrets.hpp"

namespace {

constexpr size_t shortest = 8;
constexpr size_t longest = 256;
constexpr const char* usage =
    "Usage: belfry-password\n"
    "Asks for a password, or reads one line of standard input, and prints its hash\n"
    "for a user of belfry's console.\n";

std::string type_password(const char* prompt) {
  const char* typed = getpass(prompt);
  return typed == nullptr ? "" : typed;
}

std::string read_password() {
  std::string password;
  if (isatty(STDIN_FILENO) == 0) {
    std::getline(std::cin, password);
    if (password.ends_with('\r')) password.pop_back();
  } else if (password = type_password("Password: "); password != type_password("Again: ")) {
    throw std::runtime_error("the two differ");
  }
  if (password.size() < shortest || password.size() > longest) {
    throw std::runtime_error("a password needs 8 to 256 characters");
  }
  return password;
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1) {
    const bool asked = std::strcmp(arguments[1], "--help") == 0;
    (asked ? std::cout : std::cerr) << usage;
    return asked ? 0 : 2;
  }
  try {
    std::cout << belfry::console::hash_password(read_password()) << '\n';
  } catch (const std::runtime_error& error) {
    std::cerr << "belfry-password: " << error.what() << '\n';
    return 1;
  }
}
