// Real SIP programs, on loopback.
#pragma once

#include <optional>

#include "plugins/audio/ear.hpp"
#include "plugins/audio/hearing.hpp"

namespace belfry::test {

// SIPp dials `code` at that port as extension 201, and succeeds if each call is answered and
// then hung up.
testing::AssertionResult sipp_dials(const std::string& code, int port, const Command& more = {},
                                    const std::string& host = "127.0.0.1",
                                    const Command& prefix = {});

// Kamailio as a PBX: see kamailio.cfg.
class Pbx {
 public:
  static constexpr const char* password = "pa:ss wo:rd";

  int port() const { return port_; }
  // Each start has forgotten all registrations, and takes no earlier nonce.
  void start();
  void stop();
  void freeze() const;
  // Waits for an extension to have registered since the start.
  bool has(const std::string& extension, const std::string& transport = "udp") const;

 private:
  int port_ = free_port();
  int starts_ = 0;
  Folder folder_;
  std::optional<Process> process_;
};

// baresip, registered at a PBX as extension 201.
class Softphone {
 public:
  // `options` are those of a baresip account, such as ";answermode=auto".
  Softphone(const Pbx& pbx, const std::string& options);

  // A command such as "/dial 202".
  void type(const std::string& line) const;
  bool shows(const std::string& text) const;
  // Of its one call. The second waits for that to end.
  Audio heard_so_far() const;
  Audio heard() const;

 private:
  Folder folder_;
  Ear keyboard_;
  int console_port_ = free_port();
  std::optional<Process> process_;
};

}  // namespace belfry::test
