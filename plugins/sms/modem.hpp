// Texts through a mobile modem, in both directions.
#pragma once

#include <atomic>
#include <list>

#include "serial/link.hpp"
#include "sms/at_channel.hpp"
#include "sms/carrier.hpp"
#include "sms/inbox.hpp"

namespace belfry::sms {

class Modem : public Carrier {
 public:
  Modem(Host host, const Value& options);
  static void check(const Value& options, const Problems& problems);

  void send(const Attempt& attempt) override { link_.post(attempt); }
  void cancel(uint64_t attempt) override { link_.cancel(attempt); }
  void stored(uint64_t receipt) override;

 private:
  struct Progress {
    std::string text;  // its action and recipient
    size_t parts_sent = 0;
  };

  [[noreturn]] void converse(Link& link, Line& line);
  Answer send_text(AtChannel& modem, Link& link, const Attempt& attempt);
  void unlock_sim(AtChannel& modem);
  void collect_texts(AtChannel& modem, std::vector<std::string> pdus);

  Host host_;
  std::string pin_;
  bool pin_refused_ = false;
  std::list<Progress> unfinished_;  // oldest first
  Inbox inbox_;
  std::atomic<bool> may_delete_ = false;
  Link link_;
};

}  // namespace belfry::sms
