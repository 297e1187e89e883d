// What a request to the listener means.
#pragma once

#include <string>

#include <belfry/host.hpp>

#include "web/message.hpp"

namespace belfry::http {

// Each of these throws a web::Refusal.
class Incoming {
 public:
  Incoming(const web::Head& head, std::string_view token);

  const std::string& signal() const { return signal_; }
  Value fields(const Host& host, std::string_view body) const;

 private:
  std::string signal_;
  std::string content_type_;
  Value query_ = Value::object();
};

}  // namespace belfry::http
