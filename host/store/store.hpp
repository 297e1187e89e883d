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
    // Set once, when a damaged file has been set aside. The new one then needs a whole batch.
    std::string damage;
    uint64_t journal_lines_dropped = 0;
  };

  // `report` is called on the store's thread.
  Store(std::string folder, std::function<void(Progress)> report);
  ~Store() { close(); }

  // Before the first batch. A damaged file is set aside, and `damage` says so.
  Stored read(std::string& damage);
  // Returns the batch's number. Unless it is `awaited`, only news of the disk is reported.
  uint64_t submit(Batch batch, bool awaited = true);
  // Records and lines that are waiting, or being written.
  size_t unwritten_rows() const;
  // Makes a last try at what is still unwritten. If that finds the file damaged, it is replaced
  // with what `whole` gives.
  void close(const std::function<Batch()>& whole = {});

 private:
  void merge(Batch& into, Batch later);
  void serve();
  void write(Batch& batch, Progress& progress);

  std::string folder_;
  std::function<void(Progress)> report_;
  std::optional<StateFile> file_;
  bool needs_whole_ = false;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Batch waiting_;
  size_t waiting_bytes_ = 0;
  uint64_t fresh_from_ = INT64_MAX;  // no record from this id up has gone to the file
  size_t rows_being_written_ = 0;
  uint64_t submitted_ = 0;
  uint64_t last_awaited_ = 0;
  uint64_t dropped_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace belfry
