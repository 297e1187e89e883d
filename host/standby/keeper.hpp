#pragma once

#include "runtime/journal.hpp"
#include "runtime/loop.hpp"
#include "runtime/state_folder.hpp"
#include "standby/replica.hpp"
#include "store/store.hpp"

namespace belfry::standby {

// Has the state folder while the site is not running here, and keeps the replica in it.
class Keeper {
 public:
  // Of the file and the replica, the one that is behind is given the other's state. Throws
  // std::runtime_error.
  Keeper(Loop& loop, const std::string& folder, Replica& replica);
  Keeper(const Keeper&) = delete;
  ~Keeper();

  const Value& setting(const std::string& name) { return settings_[name]; }
  void put(const std::string& name, const Value& value);
  void write(Batch batch);
  void note(std::string_view text);
  void error(std::string_view text);
  // Empty while the disk works.
  const std::string& failure() const { return failure_; }

 private:
  void progressed(const Store::Progress& progress);
  Batch whole();

  Replica& replica_;
  StateFolder folder_;
  Journal journal_;
  std::map<std::string, Value> settings_;
  std::string failure_;
  std::shared_ptr<Keeper*> self_ = std::make_shared<Keeper*>(this);
  Store store_;
};

}  // namespace belfry::standby
