#pragma once

#include "pack/pack.hpp"
#include "runtime/service_manager.hpp"
#include "standby/commands.hpp"
#include "standby/keeper.hpp"
#include "standby/peer.hpp"
#include "standby/role.hpp"
#include "standby/site_process.hpp"

namespace belfry::standby {

// This host's half of a pair. It runs the site while keepalived says so, and otherwise keeps a copy
// of the other host's state.
class Pair final : private Peer::Owner, private Commands::Host {
 public:
  // Throws std::runtime_error.
  Pair(std::string site, const std::string& state_folder);

  // Until SIGTERM or SIGINT.
  void run();

 private:
  Loaded load(const Value& last_good) const;
  Value first_load();
  void take(const Pack& pack);
  void signalled(int number);
  void tick();
  void after_turn();
  Sight look() const;
  void start_site();
  void site_ended(const std::string& fault);
  void pass_legacy_on();

  // report.cpp
  void report(bool even_if_unchanged);
  Value own_status() const;
  bool covered() const;
  const char* condition() const;
  Value describe() const;

  void replacing(const Value& lineage) override;
  void copied(Batch batch, bool whole) override;
  void was_left(const Value& legacy) override;
  void note(const std::string& text) override;
  bool check() override;
  Value status() override;
  void reload(Reply reply) override;

  std::string site_;
  ServiceManager manager_;
  StateFolder lock_;
  std::string folder_;
  Loop loop_{[] {}, [this] { after_turn(); }};
  Replica replica_;
  std::optional<Keeper> keeper_{std::in_place, loop_, folder_, replica_};
  std::string name_;
  Value pack_digest_;
  Value options_ = first_load();
  Value legacy_;  // what only this host knew, until the site has taken it in

  // Time in which this process ran, so that a stall of its own is not taken for another's silence.
  Duration now_{};
  Duration last_tick_;
  Duration watched_until_{};
  Duration aside_until_{};
  Duration next_start_{};
  Duration next_legacy_{};
  Backoff backoff_{std::chrono::milliseconds(250), std::chrono::seconds(5)};

  std::map<std::string, bool, std::less<>> addresses_;
  size_t own_place_ = 0;  // in `hosts`
  bool stopping_ = false;
  Lasting stopped_;
  Lasting not_ready_;
  Value settled_;  // the condition, once it has lasted
  Value last_status_;
  std::string last_error_;

  Role role_{Duration(options_["wait"].integer())};
  SiteProcess process_{loop_, site_, folder_, replica_, [this](const auto& it) { site_ended(it); }};
  Peer peer_{loop_, options_, replica_, *this};
  Commands commands_{loop_, folder_, *this};
  LoopTimer ticker_{loop_, [this] { tick(); }};
  Worker loader_;
};

}  // namespace belfry::standby
