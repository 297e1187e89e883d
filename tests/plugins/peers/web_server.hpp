#pragma once

#include "peers/peer.hpp"

namespace belfry::test {

// Records each "request". web_server.py lists the settings.
class WebServer : public Peer {
 public:
  explicit WebServer(const std::string& settings = "{}")
      : Peer(PEERS_FOLDER "/web_server.py", settings) {}

  std::string url(const std::string& scheme = "http") const {
    return scheme + "://127.0.0.1:" + std::to_string(port());
  }
};

// Takes texts as Twilio does. It records each "request", and each "text" that it accepts, with
// To, From, Body and `at`, the steady clock's seconds. It has a WebServer's settings.
class SmsGateway : public Peer {
 public:
  explicit SmsGateway(const std::string& settings = "{}")
      : Peer(PEERS_FOLDER "/sms_gateway.py", settings) {}

  // The pack's table for an sms device that sends through this gateway.
  std::string device(const std::string& name = "sms") const {
    return "[device." + name +
           "]\ntype = 'sms'\n"
           "twilio = { account = 'AC123', token = 's3:cret', from = '+15550100', "
           "url = 'http://127.0.0.1:" +
           std::to_string(port()) + "' }\n";
  }

  std::vector<Value> texts() const { return records("text"); }
};

}  // namespace belfry::test
