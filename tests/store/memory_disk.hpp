#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/dice.hpp"

namespace belfry::test {

// While this lasts, SQLite keeps its files in it, for one connection at a time.
//
// It is as honest as SQLite asks a disk to be: a sync makes a file's writes last, and a write harms
// no byte outside its range. Of anything else, a power cut keeps what the dice say.
class MemoryDisk {
 public:
  MemoryDisk();
  MemoryDisk(const MemoryDisk&) = delete;
  ~MemoryDisk();

  // After that many more writes, syncs and deletions, each fails.
  void fail_after(size_t operations) { operations_left_ = static_cast<int64_t>(operations); }
  void mend() { operations_left_ = INT64_MAX; }
  // No connection may be open.
  void cut_power(Dice& dice);

  bool ignores_syncs = false;
  size_t writes_dropped = 0;
  size_t writes_torn = 0;

 private:
  friend struct MemoryVfs;

  // With no bytes, it sets the file's size.
  struct Write {
    size_t offset = 0;
    std::string bytes;

    void apply_to(std::string& file) const;
  };
  struct File {
    std::string seen;
    std::string lasting;
    std::vector<Write> unsynced;
    std::vector<std::vector<char>> shared_memory;
  };

  bool works() { return operations_left_-- > 0; }
  void settle(File& file, Dice& dice);
  void tear(const Write& write, std::string& file, Dice& dice);

  std::map<std::string, std::shared_ptr<File>> files_;
  std::map<std::string, std::shared_ptr<File>> deleted_;  // but not yet for good
  std::atomic<int64_t> operations_left_ = INT64_MAX;
};

}  // namespace belfry::test
