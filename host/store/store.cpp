#include "store/store.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace belfry {
namespace {

// Past this much unwritten journal, routine lines are dropped; past twice as much, all are.
constexpr size_t most_waiting_bytes = size_t{16} << 20U;
constexpr auto pause_after_failure = std::chrono::seconds(2);

// What can be read of the file goes into `batch`.
std::string set_aside(const std::string& folder, std::string_view cause, Batch& batch) {
  const std::string name = StateFile::set_aside(folder);
  const bool whole = StateFile::salvage(name, batch);
  batch.sync = true;
  return fmt::format("the state file is damaged ({}), and was set aside as {}{}", cause, name,
                     whole ? "" : "; some of the state in it could not be read");
}

// Its cost is that of `later` alone, as much may wait in `into` while the disk fails.
template <class Map>
void overwrite(Map& into, Map& later) {
  into.merge(later);
  for (auto& [key, value] : later) into[key] = std::move(value);
}

}  // namespace

Store::Store(std::string folder, std::function<void(Progress)> report)
    : folder_(std::move(folder)), report_(std::move(report)), thread_([this] { serve(); }) {}

void Store::close(const std::function<Batch()>& whole) {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
  if (!needs_whole_ || !whole) return;
  merge(waiting_, whole());
  Progress unheard;
  write(waiting_, unheard);
}

Stored Store::read(std::string& damage) {
  Stored stored;
  Batch salvaged;
  try {
    stored = StateFile::read(folder_);
  } catch (const DatabaseError& error) {
    if (!error.damaged)
      throw std::runtime_error(
          fmt::format("cannot read {}: {}", StateFile::path_in(folder_), error.what()));
    damage = set_aside(folder_, error.what(), salvaged);
    if (!salvaged.state.contains(clocks_record)) salvaged.state.clear();
    stored.settings = salvaged.settings;
    for (const auto& [id, body] : salvaged.state) stored.state.push_back({id, body});
    // At once, as a start that goes no further must not lose it.
    Progress progress;
    write(salvaged, progress);
  }
  const std::scoped_lock lock(mutex_);
  waiting_.whole_from = fresh_from_ = stored.state.empty() ? 0 : stored.state.back().id + 1;
  merge(waiting_, std::move(salvaged));
  return stored;
}

uint64_t Store::submit(Batch batch, bool awaited) {
  std::unique_lock lock(mutex_);
  merge(waiting_, std::move(batch));
  const uint64_t number = ++submitted_;
  if (awaited) last_awaited_ = number;
  lock.unlock();
  wake_.notify_one();
  return number;
}

size_t Store::unwritten_rows() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.rows() + rows_being_written_;
}

void Store::merge(Batch& into, Batch later) {
  into.state.erase(into.state.lower_bound(later.whole_from), into.state.end());
  into.whole_from = std::min(into.whole_from, later.whole_from);
  // What came and went unwritten leaves no trace, however long the disk fails.
  for (auto it = later.state.lower_bound(into.whole_from); it != later.state.end();) {
    if (it->second.is_null()) into.state.erase(it->first);
    it = it->second.is_null() ? later.state.erase(it) : std::next(it);
  }
  overwrite(into.state, later.state);
  overwrite(into.settings, later.settings);
  into.sync |= later.sync;
  into.verify |= later.verify;
  for (JournalLine& line : later.journal) {
    if (waiting_bytes_ > most_waiting_bytes * (line.section == Section::routine ? 1 : 2)) {
      ++dropped_;
      continue;
    }
    waiting_bytes_ += sizeof line + line.body.size();
    into.journal.push_back(std::move(line));
  }
}

void Store::serve() {
  std::unique_lock lock(mutex_);
  bool was_failing = false;
  for (uint64_t written = 0;;) {
    wake_.wait(lock, [&] { return stopping_ || submitted_ != written; });
    if (submitted_ == written) return;
    const bool last_try = stopping_;
    Batch batch = std::exchange(waiting_, {});
    fresh_from_ = std::max(fresh_from_, batch.state.empty() ? 0 : batch.state.rbegin()->first + 1);
    waiting_.whole_from = fresh_from_;
    const size_t bytes = std::exchange(waiting_bytes_, 0);
    Progress progress{submitted_, {}, {}, std::exchange(dropped_, 0)};
    const bool awaited = last_awaited_ > written;
    rows_being_written_ = batch.rows();
    lock.unlock();
    write(batch, progress);
    const bool failing = !progress.failure.empty();
    if (!failing) batch = {};
    if (std::exchange(was_failing, failing) || failing || awaited ||
        progress.journal_lines_dropped != 0) {
      report_(progress);
    }
    lock.lock();
    rows_being_written_ = 0;
    if (!failing) {
      if (last_try) return;
      written = progress.through;
      continue;
    }
    waiting_bytes_ = bytes;
    merge(batch, std::move(waiting_));
    waiting_ = std::move(batch);
    if (last_try) return;
    wake_.wait_for(lock, pause_after_failure, [&] { return stopping_; });
  }
}

// Closing the file after a failure rolls the transaction back.
void Store::write(Batch& batch, Progress& progress) {
  try {
    if (!file_) file_.emplace(folder_);
    progress.journal_lines_dropped += file_->write(batch);
    if (batch.whole_from == 0) needs_whole_ = false;
  } catch (const DatabaseError& error) {
    file_.reset();
    progress.failure = error.what();
    if (!error.damaged || access(folder_.c_str(), W_OK) != 0) return;
    progress.damage = set_aside(folder_, error.what(), batch);
    needs_whole_ = true;
  }
}

}  // namespace belfry
