#include "memory_disk.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace belfry::test {

struct MemoryVfs {
  struct Handle : sqlite3_file {
    std::shared_ptr<MemoryDisk::File> file;
    bool syncs_folder;  // SQLite's own VFS does that at the first sync of a log
  };

  static inline MemoryDisk* disk = nullptr;
  static inline sqlite3_vfs vfs;

  static Handle& handle(sqlite3_file* raw) { return *static_cast<Handle*>(raw); }
  static MemoryDisk::File& file(sqlite3_file* raw) { return *handle(raw).file; }

  static int read(sqlite3_file* raw, void* to, int size, sqlite3_int64 offset) {
    const std::string& bytes = file(raw).seen;
    std::memset(to, 0, size);
    const size_t got =
        bytes.copy(static_cast<char*>(to), size, std::min<size_t>(offset, bytes.size()));
    return std::cmp_equal(got, size) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  }

  static int change(sqlite3_file* raw, MemoryDisk::Write write) {
    if (!disk->works()) return SQLITE_IOERR_WRITE;
    write.apply_to(file(raw).seen);
    file(raw).unsynced.push_back(std::move(write));
    return SQLITE_OK;
  }

  static int sync(sqlite3_file* raw, int /*flags*/) {
    if (!disk->works()) return SQLITE_IOERR_FSYNC;
    if (disk->ignores_syncs) return SQLITE_OK;
    for (const auto& write : std::exchange(file(raw).unsynced, {}))
      write.apply_to(file(raw).lasting);
    if (std::exchange(handle(raw).syncs_folder, false)) disk->deleted_.clear();
    return SQLITE_OK;
  }

  static int map(sqlite3_file* raw, int region, int size, int /*extend*/, void volatile** to) {
    auto& regions = file(raw).shared_memory;
    while (std::ssize(regions) <= region) regions.emplace_back(size);
    *to = regions[region].data();
    return SQLITE_OK;
  }

  static int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* raw, int flags, int* took) {
    static const sqlite3_io_methods methods = file_methods();
    auto file = std::make_shared<MemoryDisk::File>();
    if (name != nullptr) file = disk->files_.try_emplace(name, file).first->second;
    new (raw) Handle{{&methods}, file, (flags & (SQLITE_OPEN_WAL | SQLITE_OPEN_MAIN_JOURNAL)) != 0};
    if (took != nullptr) *took = flags;
    return SQLITE_OK;
  }

  static int remove(sqlite3_vfs* /*vfs*/, const char* name, int for_good) {
    if (!disk->works()) return SQLITE_IOERR_DELETE;
    auto entry = disk->files_.extract(name);
    if (for_good != 0) {
      disk->deleted_.erase(name);
    } else if (entry) {
      disk->deleted_[name] = entry.mapped();
    }
    return SQLITE_OK;
  }

  static int exists(sqlite3_vfs* /*vfs*/, const char* name, int /*flags*/, int* answer) {
    const auto found = disk->files_.find(name);
    *answer = found != disk->files_.end() && !found->second->seen.empty() ? 1 : 0;
    return SQLITE_OK;
  }

  static sqlite3_io_methods file_methods() {
    sqlite3_io_methods to{};
    to.iVersion = 2;
    to.xClose = [](sqlite3_file* raw) {
      std::destroy_at(&handle(raw));
      return SQLITE_OK;
    };
    to.xRead = read;
    to.xWrite = [](sqlite3_file* raw, const void* bytes, int size, sqlite3_int64 offset) {
      return change(raw, {static_cast<size_t>(offset),
                          {static_cast<const char*>(bytes), static_cast<size_t>(size)}});
    };
    to.xTruncate = [](sqlite3_file* raw, sqlite3_int64 size) {
      return change(raw, {static_cast<size_t>(size), {}});
    };
    to.xSync = sync;
    to.xFileSize = [](sqlite3_file* raw, sqlite3_int64* size) {
      *size = std::ssize(file(raw).seen);
      return SQLITE_OK;
    };
    to.xLock = to.xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; };
    to.xCheckReservedLock = [](sqlite3_file*, int* locked) { return *locked = SQLITE_OK; };
    to.xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; };
    to.xSectorSize = [](sqlite3_file*) { return 4096; };
    to.xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; };
    to.xShmMap = map;
    to.xShmLock = [](sqlite3_file*, int, int, int) { return SQLITE_OK; };
    to.xShmBarrier = [](sqlite3_file*) {};
    to.xShmUnmap = [](sqlite3_file* raw, int) {
      file(raw).shared_memory.clear();
      return SQLITE_OK;
    };
    return to;
  }
};

MemoryDisk::MemoryDisk() {
  MemoryVfs::disk = this;
  sqlite3_vfs& vfs = MemoryVfs::vfs = *sqlite3_vfs_find("unix");
  vfs.zName = "memory disk";
  vfs.szOsFile = sizeof(MemoryVfs::Handle);
  vfs.xOpen = MemoryVfs::open;
  vfs.xDelete = MemoryVfs::remove;
  vfs.xAccess = MemoryVfs::exists;
  sqlite3_vfs_register(&vfs, 1);
}

MemoryDisk::~MemoryDisk() { sqlite3_vfs_unregister(&MemoryVfs::vfs); }

void MemoryDisk::Write::apply_to(std::string& file) const {
  if (bytes.empty() || file.size() < offset + bytes.size()) file.resize(offset + bytes.size());
  file.replace(offset, bytes.size(), bytes);
}

void MemoryDisk::cut_power(Dice& dice) {
  for (auto& [name, file] : std::exchange(deleted_, {})) {
    if (dice.one_in(2)) files_[name] = file;
  }
  for (auto& [name, file] : files_) settle(*file, dice);
  mend();
}

// Few faults among many good writes are the hardest to notice, so the odds differ with each cut.
void MemoryDisk::settle(File& file, Dice& dice) {
  const size_t odds = size_t{1} << dice.below(9);
  for (const Write& write : std::exchange(file.unsynced, {})) {
    if (!dice.one_in(odds)) {
      write.apply_to(file.lasting);
    } else if (write.bytes.empty() || dice.one_in(2)) {
      ++writes_dropped;
    } else {
      tear(write, file.lasting, dice);
    }
  }
  file.seen = file.lasting;
}

// Each sector of it is old, new or noise.
void MemoryDisk::tear(const Write& write, std::string& file, Dice& dice) {
  constexpr size_t sector = 512;
  ++writes_torn;
  for (size_t done = 0; done < write.bytes.size();) {
    const size_t at = write.offset + done;
    Write part{at, write.bytes.substr(done, sector - (at % sector))};
    done += part.bytes.size();
    if (dice.one_in(3)) continue;
    if (dice.one_in(2))
      std::ranges::generate(part.bytes, [&] { return static_cast<char>(dice.below(256)); });
    part.apply_to(file);
  }
}

}  // namespace belfry::test
