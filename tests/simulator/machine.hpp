// The real engine, clock and state file, on a computer whose time, disk and power the caller rules.
// It commits when the live loop would.
#pragma once

#include "building.hpp"
#include "pack/pack.hpp"
#include "runtime/host_clock.hpp"
#include "store/memory_disk.hpp"
#include "store/state_file.hpp"
#include "support/folder.hpp"

namespace belfry::test {

// Wherever it commits, it throws DatabaseError if the disk has been told to fail.
class Machine final : private Effects {
 public:
  Machine(Dice& dice, Catalog& catalog, bool traced);

  void trace(const std::string& text) const;
  // Reads the plan, for the next start or reload.
  void compile();
  void start();
  void reload();
  // Belfry ends at once, with or without the computer.
  void kill();
  void cut_power();
  // The computer comes back with a clock that is this far behind, if it is not synchronised.
  void boot(std::optional<Duration> behind);
  void synchronise();
  void set_clock(Duration step);

  void pass(Duration length);
  // The same, while belfry is down or stands still.
  void skip(Duration length);
  // Does all that follows at once from an input.
  void settle();
  void commit(bool sync);

  Engine& engine() { return *engine_; }

  Plan plan;
  Oracle oracle;
  Building building;
  MemoryDisk disk;

 private:
  struct Commit {
    Oracle oracle;
    std::map<uint64_t, Value> state;
    Duration at{};
    int boot = 0;
  };

  void request(const Request& request) override { building.request(request); }
  void withdraw(AttemptId id) override { building.withdraw(id); }
  void record(const Entry& entry) override;

  WallTime wall() const { return right_wall_at_zero_ + now_ - behind_; }
  void go_back_to(const Stored& stored);
  void turn();

  Dice& dice_;
  Catalog& catalog_;
  bool traced_;
  Folder folder_;
  std::shared_ptr<const Program> program_;

  Duration now_{};
  WallTime right_wall_at_zero_{std::chrono::days(20000)};
  Duration behind_{};
  Duration booted_at_{};
  int boot_ = 0;
  bool synchronised_ = true;

  std::optional<Engine> engine_;
  std::optional<HostClock> clock_;
  std::optional<StateFile> file_;
  std::vector<JournalLine> journal_;
  int64_t last_line_ = 0;
  Duration commit_at_ = Duration::max();
  std::map<uint64_t, Value> state_;
  std::map<int64_t, Commit> commits_{{0, {}}};  // the last that was confirmed, and those since
  int64_t last_commit_ = 0;                     // that this process made, or started from
  int64_t commits_tried_ = 0;
  bool committing_ = false;
};

}  // namespace belfry::test
