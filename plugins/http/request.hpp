// An action's parameters as a request. Whatever cannot be sent throws std::invalid_argument.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <belfry/host.hpp>
#include <belfry/option.hpp>

#include "transfer/transfer.hpp"

namespace belfry::http {

class Request {
 public:
  Request(const Value& options, const Attempt& attempt);

  static void check_options(const Value& options, const Problems& problems);
  static void check(const Value& parameters, const Problems& problems);

  Answer send(Transfer& transfer) const;

 private:
  Value options_;
  std::string url_;
  std::string method_;
  std::optional<std::string> body_;
  std::vector<std::string> headers_;
};

}  // namespace belfry::http
