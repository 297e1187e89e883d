#pragma once

#include "sip/call.hpp"

namespace belfry::sip {

// Who dialled what.
struct Dial {
  std::string code;
  std::string caller;
  std::string name;

  void raise(const Host& host, uint64_t receipt, const Value& digits = {}) const;
};

// Keypad digits to take before the event is raised.
struct Collection {
  audio::Sound prompt;
  size_t digits;
  Duration patience;
};

// Answers, takes digits if there are any to take, and confirms once the event is stored.
class IncomingCall : public Call {
 public:
  // With no `collection`, the event has been raised with this receipt.
  IncomingCall(const Line& line, const Peer& peer, Dial dial, uint64_t receipt,
               std::vector<audio::Sound> confirmation, std::optional<Collection> collection);

  void start(Incoming invite, const sip_t& request);
  void on_stored(uint64_t receipt) override;

 private:
  void on_key(char key) override;
  void on_played() override;
  void on_deadline() override;
  void on_fault(const std::string& why) override;

  void wait_for_store();

  Dial dial_;
  uint64_t receipt_;
  std::vector<audio::Sound> confirmation_;
  std::optional<Collection> collection_;  // while collecting
  std::string digits_;
};

}  // namespace belfry::sip
