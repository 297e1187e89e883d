// Texts through Twilio's Messages API.
#pragma once

#include <belfry/option.hpp>

#include "sms/carrier.hpp"
#include "transfer/transfers.hpp"

namespace belfry::sms {

class Twilio : public Carrier {
 public:
  // `options` is the device's `twilio` table.
  Twilio(Host host, const Value& options);
  static void check(const Value& options, const Problems& problems);

  void send(const Attempt& attempt) override;
  void cancel(uint64_t attempt) override { transfers_.cancel(attempt); }

 private:
  Answer judge(const Reply& reply) const;

  Host host_;
  std::string url_;
  Value access_;
  Value sender_;
  Transfers transfers_;
};

}  // namespace belfry::sms
