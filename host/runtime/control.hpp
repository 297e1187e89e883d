#pragma once

#include <map>

#include <belfry/worker.hpp>

#include "runtime/services.hpp"

namespace belfry {

// Answers commands on the control socket. Each message gets one reply: {"value": ...} or
// {"error": "..."}.
class Control {
 public:
  using Reply = std::function<void(const Value&)>;

  // What only the site as a whole can do.
  class Site {
   public:
    virtual Value status() = 0;
    virtual void reload(Reply reply) = 0;

   protected:
    ~Site() = default;
  };

  Control(Services& services, Site& site) : services_(services), site_(site) {}

  void serve(Descriptor listener);
  bool searching() const { return searches_ != 0; }

 private:
  void handle(const Value& message, const Reply& reply);
  void command_alarms(const Value& message, const Reply& reply) const;
  void read_journal(const Value& question, const Reply& reply);
  void reply_when_stored(Value value, const Reply& reply) const;

  Services& services_;
  Site& site_;
  std::map<uint64_t, Channel> clients_;
  uint64_t next_client_ = 0;
  size_t searches_ = 0;
  Worker reader_;
};

}  // namespace belfry
