// All that the console asks of libsodium.
#pragma once

#include <string>
#include <string_view>

namespace belfry::console {

// Argon2id, in 32 MiB.
std::string hash_password(std::string_view password);
bool is_password(std::string_view password, const std::string& hash);
// Throws std::invalid_argument unless it is a hash that a small machine can afford to try.
void check_hash(std::string_view hash);

// Each of these is 64 hexadecimal digits.
std::string random_token();
std::string digest(std::string_view text);
// What only one who knows `secret` can make of `text`.
std::string seal(std::string_view secret, std::string_view text);

}  // namespace belfry::console
