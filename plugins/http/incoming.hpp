// What a request to the listener means.
#pragma once

#include <stdexcept>
#include <string>

#include <belfry/host.hpp>

namespace belfry::http {

struct Refusal : std::runtime_error {
  Refusal(unsigned code, const std::string& why) : runtime_error(why), status(code) {}
  unsigned status;
};

// Each of these throws a Refusal.
class Incoming {
 public:
  // Judges the request by its head, so that a stranger's body is never read.
  Incoming(std::string_view method, std::string_view target, std::string_view authorization,
           std::string_view token);

  const std::string& signal() const { return signal_; }
  Value fields(const Host& host, std::string_view content_type, std::string_view body) const;

 private:
  std::string signal_;
  Value query_ = Value::object();
};

}  // namespace belfry::http
