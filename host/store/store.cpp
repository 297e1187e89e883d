#include "store/store.hpp"

#include <fmt/format.h>

namespace belfry {
namespace {

// Past this much unwritten journal, routine lines are dropped; past twice as much, all are.
constexpr size_t most_waiting_bytes = size_t{16} << 20U;
constexpr auto pause_after_failure = std::chrono::seconds(2);

std::string set_aside(const std::string& folder, std::string_view cause) {
  return fmt::format("the state file is damaged ({}), and was set aside as {}", cause,
                     StateFile::set_aside(folder));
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

void Store::close() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

Stored Store::read(std::string& damage) {
  try {
    return StateFile::read(folder_);
  } catch (const DatabaseError& error) {
    if (!error.damaged)
      throw std::runtime_error(
          fmt::format("cannot read {}: {}", StateFile::path_in(folder_), error.what()));
    Batch salvaged;
    Progress progress;
    replace_damaged_file(salvaged, progress, error.what());
    damage = progress.damage;
    Stored stored{.settings = salvaged.settings};
    for (const auto& [id, body] : salvaged.state) stored.state.push_back({id, body});
    submit(std::move(salvaged));
    return stored;
  }
}

uint64_t Store::submit(Batch batch) {
  const std::scoped_lock lock(mutex_);
  merge(waiting_, std::move(batch));
  wake_.notify_one();
  return ++submitted_;
}

void Store::merge(Batch& into, Batch later) {
  overwrite(into.state, later.state);
  overwrite(into.settings, later.settings);
  into.sync |= later.sync;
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
  for (uint64_t written = 0;;) {
    wake_.wait(lock, [&] { return stopping_ || submitted_ != written; });
    if (submitted_ == written) return;
    const bool last_try = stopping_;
    Batch batch = std::exchange(waiting_, {});
    const size_t bytes = std::exchange(waiting_bytes_, 0);
    Progress progress{submitted_, {}, {}, std::exchange(dropped_, 0)};
    lock.unlock();
    write(batch, progress);
    if (progress.failure.empty()) batch = {};
    report_(progress);
    lock.lock();
    if (last_try) return;
    if (progress.failure.empty()) {
      written = progress.through;
      continue;
    }
    waiting_bytes_ = bytes;
    merge(batch, std::move(waiting_));
    waiting_ = std::move(batch);
    wake_.wait_for(lock, pause_after_failure, [&] { return stopping_; });
  }
}

// Closing the file after a failure rolls the transaction back.
void Store::write(Batch& batch, Progress& progress) {
  try {
    if (!file_) file_.emplace(folder_);
    file_->write(batch);
  } catch (const DatabaseError& error) {
    file_.reset();
    progress.failure = error.what();
    if (error.damaged) replace_damaged_file(batch, progress, error.what());
  }
}

// Where only the journal is damaged, the state moves to the new file through `batch`.
void Store::replace_damaged_file(Batch& batch, Progress& progress, std::string_view cause) {
  try {
    Stored saved = StateFile::read(folder_, false);
    for (Record& record : saved.state) batch.state.try_emplace(record.id, std::move(record.body));
    batch.settings.merge(saved.settings);
    progress.damage = set_aside(folder_, cause);
  } catch (const std::runtime_error&) {
    progress.damage = set_aside(folder_, cause) + ", with the state that it held";
  }
  batch.sync = true;
}

}  // namespace belfry
