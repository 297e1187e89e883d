#pragma once

#include <ctime>
#include <memory>
#include <optional>
#include <string>

#include <belfry/option.hpp>

struct ssl_ctx_st;
struct ssl_st;

namespace belfry::web {

// A server's certificate and private key, as PEM files. A renewed pair is taken up by itself.
class Certificate {
 public:
  // Nothing if the options name none. Throws std::invalid_argument.
  static std::optional<Certificate> named_in(const Value& options, const char* cert,
                                             const char* key);
  static void check(const Value& options, const char* cert, const char* key,
                    const Problems& problems);

  // The TLS state for one connection, which the caller owns.
  ssl_st* new_connection();

 private:
  Certificate(std::string cert, std::string key);
  void load();

  std::string cert_;
  std::string key_;
  std::pair<time_t, long> written_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace belfry::web
