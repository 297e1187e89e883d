#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "store/state_file.hpp"

namespace belfry {

// Writes batches to the state file on a thread of its own, so that no alert waits for the disk.
// While the disk fails it keeps them, merged, and tries again.
class Store {
 public:
  struct Progress {
    uint64_t through = 0;  // every batch up to this number has been tried
    std::string failure;   // empty if they are all on disk
    std::string damage;    // set once, when a damaged file has been set aside
    uint64_t journal_lines_dropped = 0;
  };

  // `report` is called on the store's thread.
  Store(std::string folder, std::function<void(Progress)> report);
  ~Store() { close(); }

  // Before the first batch. A damaged file is set aside, and `damage` says so.
  Stored read(std::string& damage);
  // Returns the batch's number.
  uint64_t submit(Batch batch);
  // Makes a last try at what is still unwritten.
  void close();

 private:
  void merge(Batch& into, Batch later);
  void serve();
  void write(Batch& batch, Progress& progress);
  void replace_damaged_file(Batch& batch, Progress& progress, std::string_view cause);

  std::string folder_;
  std::function<void(Progress)> report_;
  std::optional<StateFile> file_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Batch waiting_;
  size_t waiting_bytes_ = 0;
  uint64_t submitted_ = 0;
  uint64_t dropped_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace belfry
