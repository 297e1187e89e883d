#include "standby/keeper.hpp"

#include <filesystem>
#include <fstream>

#include "runtime/standby_feed.hpp"

namespace belfry::standby {

namespace fs = std::filesystem;

// The store's last report may come after this has gone.
Keeper::Keeper(Loop& loop, const std::string& folder, Replica& replica)
    : replica_(replica),
      folder_(folder),
      store_(folder, [&loop, self = std::weak_ptr(self_)](Store::Progress progress) {
        loop.post([self, progress = std::move(progress)] {
          if (const auto keeper = self.lock()) (*keeper)->progressed(progress);
        });
      }) {
  std::string damage;
  Stored stored = store_.read(damage);
  journal_.continue_after(stored.last_journal_id);
  if (!damage.empty()) error(damage);
  settings_ = stored.settings;

  Batch all;
  all.settings = std::move(stored.settings);
  for (Record& record : stored.state) all.state[record.id] = std::move(record.body);
  if (all.state[clocks_record]["steady"].integer() >= replica.progress()) {
    replica.write(all, true);
  } else {
    write(whole());
  }

  std::ofstream(fs::path(folder) / standing_by_mark).close();
  // Commands come to belfry-standby, until the site makes a socket of its own in this place.
  std::error_code ignored;
  fs::remove(fs::path(folder) / "control.sock", ignored);
  fs::create_symlink("standby/control.sock", fs::path(folder) / "control.sock", ignored);
}

Keeper::~Keeper() {
  store_.close([this] { return whole(); });
}

void Keeper::put(const std::string& name, const Value& value) {
  if (settings_[name] == value) return;
  Batch batch;
  batch.settings[name] = value;
  write(std::move(batch));
}

void Keeper::write(Batch batch) {
  for (const auto& [name, value] : batch.settings) settings_[name] = value;
  batch.sync = true;
  batch.journal = journal_.take();
  store_.submit(std::move(batch));
}

Batch Keeper::whole() {
  Batch all = replica_.whole();
  all.settings.insert(settings_.begin(), settings_.end());
  all.sync = true;
  return all;
}

void Keeper::note(std::string_view text) {
  journal_.note({}, text);
  write({});
}

void Keeper::error(std::string_view text) {
  journal_.error({}, text);
  write({});
}

void Keeper::progressed(const Store::Progress& progress) {
  if (!progress.damage.empty()) {
    error(progress.damage);
    write(whole());
  }
  if (std::exchange(failure_, progress.failure).empty() && !failure_.empty())
    error("cannot write the state file: " + failure_);
}

}  // namespace belfry::standby
