#include "console/secrets.hpp"

#include <sodium.h>

#include <array>
#include <cstdio>
#include <stdexcept>

namespace belfry::console {
namespace {

constexpr unsigned passes = 3;
constexpr unsigned memory_kib = 32 * 1024;
constexpr unsigned most_passes = 10;
constexpr unsigned most_memory_kib = 64 * 1024;

using Bytes = std::array<unsigned char, crypto_generichash_BYTES>;

void start_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium did not start");
}

std::string hexadecimal(const Bytes& bytes) {
  std::array<char, (2 * sizeof bytes) + 1> digits{};
  return sodium_bin2hex(digits.data(), digits.size(), bytes.data(), bytes.size());
}

Bytes blake2b(std::string_view text, const Bytes& key = {}) {
  start_sodium();
  Bytes hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()),
                     text.size(), key.data(), key.size());
  return hash;
}

}  // namespace

std::string hash_password(std::string_view password) {
  start_sodium();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str(hash.data(), password.data(), password.size(), passes,
                        size_t{memory_kib} * 1024) != 0) {
    throw std::runtime_error("there is not enough memory to hash a password");
  }
  return hash.data();
}

bool is_password(std::string_view password, const std::string& hash) {
  start_sodium();
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

void check_hash(std::string_view hash) {
  start_sodium();
  const std::string text(hash);
  unsigned kib = 0;
  unsigned its_passes = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out overflow
  if (std::sscanf(text.c_str(), "$argon2id$v=19$m=%9u,t=%9u,", &kib, &its_passes) != 2 ||
      crypto_pwhash_str_needs_rehash(text.c_str(), passes, size_t{memory_kib} * 1024) < 0) {
    throw std::invalid_argument("password must be a whole hash, as `belfry-password` prints it");
  }
  if (kib > most_memory_kib || its_passes > most_passes) {
    throw std::invalid_argument("a password's hash may take 64 MiB and 10 passes at most");
  }
}

std::string random_token() {
  start_sodium();
  Bytes bytes{};
  randombytes_buf(bytes.data(), bytes.size());
  return hexadecimal(bytes);
}

std::string digest(std::string_view text) { return hexadecimal(blake2b(text)); }

std::string seal(std::string_view secret, std::string_view text) {
  return hexadecimal(blake2b(text, blake2b(secret)));
}

}  // namespace belfry::console
