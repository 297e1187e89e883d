#include "web/certificate.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <stdexcept>

namespace belfry::web {
namespace {

std::pair<time_t, long> when_written(const std::string& file) {
  struct stat about{};
  stat(file.c_str(), &about);
  return {about.st_mtim.tv_sec, about.st_mtim.tv_nsec};
}

void require(int result, const char* otherwise) {
  ERR_clear_error();
  if (result != 1) throw std::invalid_argument(otherwise);
}

}  // namespace

std::optional<Certificate> Certificate::named_in(const Value& options, const char* cert,
                                                 const char* key) {
  if (options[cert].is_null() && options[key].is_null()) return std::nullopt;
  if (options[cert].is_null() || options[key].is_null()) {
    throw std::invalid_argument(std::string("TLS needs both ") + cert + " and " + key);
  }
  return Certificate(options[cert].string(), options[key].string());
}

void Certificate::check(const Value& options, const char* cert, const char* key,
                        const Problems& problems) {
  try {
    named_in(options, cert, key);
  } catch (const std::invalid_argument& error) {
    problems.add({options[cert].is_null() ? key : cert}, error.what());
  }
}

Certificate::Certificate(std::string cert, std::string key)
    : cert_(std::move(cert)), key_(std::move(key)) {
  load();
}

void Certificate::load() {
  const auto written = when_written(cert_);
  std::shared_ptr<SSL_CTX> fresh(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(fresh.get(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(fresh.get(), SSL_SESS_CACHE_OFF);
  // OpenSSL would otherwise ask at the terminal.
  SSL_CTX_set_default_passwd_cb(fresh.get(), [](char*, int, int, void*) { return -1; });
  require(SSL_CTX_use_certificate_chain_file(fresh.get(), cert_.c_str()),
          "the certificate is not in PEM form");
  require(SSL_CTX_use_PrivateKey_file(fresh.get(), key_.c_str(), SSL_FILETYPE_PEM) &
              SSL_CTX_check_private_key(fresh.get()),
          "the key must be the certificate's own, in PEM form, with no passphrase");
  context_ = std::move(fresh);
  written_ = written;
}

SSL* Certificate::new_connection() {
  try {
    if (when_written(cert_) != written_) load();
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
    // A renewal is half done, so the old pair serves until the next connection.
  }
  return SSL_new(context_.get());
}

}  // namespace belfry::web
