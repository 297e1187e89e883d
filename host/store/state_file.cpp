#include "store/state_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "store/stored_records.hpp"

namespace belfry {
namespace {

// Each commit rewrites a few part-filled pages, so small pages spare an SD card.
constexpr int64_t new_files_page_size = 512;
constexpr int64_t row_overhead = 32;
// A number past this is damage, and no newer belfry's.
constexpr int64_t last_likely_format = 255;

constexpr const char* to_format_2 =
    "BEGIN; ALTER TABLE state ADD checksum INTEGER; ALTER TABLE settings ADD checksum INTEGER;"
    "PRAGMA user_version = 2; COMMIT;";

// Only bodies differ: marks, journal lines and the clock are cheaper to write.
constexpr const char* to_format_3 = "PRAGMA user_version = 3";

// A journal row's `through` is the bytes ever written to its table, which gives the table's size
// without a scan.
std::string to_format_1() {
  std::string sql =
      "BEGIN;"
      "CREATE TABLE state (id INTEGER PRIMARY KEY, body TEXT NOT NULL);"
      "CREATE TABLE settings (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, body TEXT NOT "
      "NULL);";
  for (const SectionLimits& section : journal_sections) {
    sql += fmt::format(
        "CREATE TABLE {} (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, through INTEGER NOT NULL,"
        " kind TEXT NOT NULL, event INTEGER NOT NULL, body TEXT NOT NULL);",
        section.table);
  }
  return sql + "PRAGMA user_version = 1; COMMIT;";
}

// The file holds the pack, and so perhaps its secrets. SQLite's other files copy its mode.
std::string made_private(std::string file) {
  if (const int created = open(file.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600); created >= 0)
    close(created);
  return file;
}

std::array<uint64_t, 2> inodes_of(const std::string& path) {
  const auto inode = [](const std::string& name) -> uint64_t {
    struct stat about{};
    return stat(name.c_str(), &about) == 0 ? about.st_ino : 0;
  };
  return {inode(path), inode(path + "-wal")};
}

// A failing SD card turns read-only, and SQLite can then neither lock the file nor make it a log.
std::string read_only_address(const std::string& path) {
  std::string address = "file:";
  for (const char byte : path) address += fmt::format("%{:02x}", static_cast<uint8_t>(byte));
  return address + (std::filesystem::exists(path + "-wal") ? "?vfs=unix-none" : "?immutable=1");
}

// It changes nothing, in case the file must be set aside. With an exclusive lock SQLite needs no
// new file for the log's index.
Database open_to_read(const std::string& path) {
  const bool read_only = access(path.c_str(), W_OK) != 0 && errno == EROFS;
  Database database(read_only ? read_only_address(path) : path, false);
  database.tidy_on_close(false);
  database.run_script("PRAGMA locking_mode = EXCLUSIVE");
  return database;
}

}  // namespace

Stored StateFile::read(const std::string& folder, bool with_journal) {
  Stored stored;
  if (!std::filesystem::exists(path_in(folder))) return stored;
  Database database = open_to_read(path_in(folder));
  const int64_t version = database.integer("PRAGMA user_version");
  if (version > format_version && version <= last_likely_format) {
    throw std::runtime_error(
        fmt::format("{} is in format {}, from a newer belfry; this one reads up to {}",
                    path_in(folder), version, format_version));
  }
  if (version == 0 && database.integer("SELECT count(*) FROM sqlite_schema") == 0) return stored;
  if (version < 1 || version > format_version) throw DatabaseError("its header is garbled", true);

  read_records(database, stored);
  if (!with_journal) return stored;
  for (const SectionLimits& section : journal_sections) {
    const auto last = [&](const char* column, const char* filter) {
      return database.integer(fmt::format("SELECT {} FROM {} {} ORDER BY id DESC LIMIT 1", column,
                                          section.table, filter));
    };
    stored.last_journal_id = std::max(stored.last_journal_id, last("id", ""));
    stored.last_event_id =
        std::max(stored.last_event_id, last("event", "WHERE kind IN ('event', 'report')"));
  }
  return stored;
}

bool StateFile::salvage(const std::string& file, Batch& batch) {
  try {
    Database database = open_to_read(file);
    // This has SQLite put up with a file that is cut short, or a schema that is garbled in part.
    database.run_script("PRAGMA writable_schema = ON");
    return salvage_records(database, batch);
  } catch (const DatabaseError&) {
    return false;
  }
}

std::string StateFile::set_aside(const std::string& folder) {
  namespace fs = std::filesystem;
  std::string name;
  std::error_code error;
  for (int number = 1; name.empty() || fs::exists(name, error) || fs::exists(name + "-wal", error);
       ++number) {
    name = fmt::format("{}/damaged-{}.db", folder, number);
  }
  for (const char* suffix : {"-shm", "-wal", ""})
    fs::rename(path_in(folder) + suffix, name + suffix, error);
  return !error || error == std::errc::no_such_file_or_directory ? name : path_in(folder);
}

StateFile::StateFile(const std::string& folder)
    : path_(path_in(folder)), database_(made_private(path_), true) {
  database_.tidy_on_close(false);
  database_.run_script(
      fmt::format("PRAGMA page_size = {}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA secure_delete = FAST; PRAGMA cache_size = -512",
                  new_files_page_size));
  page_size_ = database_.integer("PRAGMA page_size");
  if (database_.integer("PRAGMA user_version") == 0) database_.run_script(to_format_1());
  if (database_.integer("PRAGMA user_version") == 1) database_.run_script(to_format_2);
  if (database_.integer("PRAGMA user_version") == 2) database_.run_script(to_format_3);
  routine_bytes_ = database_.integer("SELECT body FROM settings WHERE name = 'journal_bytes'");
  for (size_t i = 0; i < journal_sections.size(); ++i) {
    const char* table = journal_sections.at(i).table;
    bytes_written_.at(i) =
        database_.integer(fmt::format("SELECT through FROM {} ORDER BY id DESC LIMIT 1", table));
    inserts_.at(i) = fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?, ?, ?, ?)", table);
  }
  inodes_ = inodes_of(path_);
}

// In WAL mode a commit that is not synced can be lost, but cannot damage the file.
size_t StateFile::write(const Batch& batch) {
  database_.tidy_on_close(false);
  if (std::exchange(syncing_, batch.sync) != batch.sync) {
    database_.run_script(batch.sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  }
  const std::optional<DiskRoom> room = DiskRoom::around(path_);
  if (const int64_t log = room ? room->log : DiskRoom::usual_log;
      std::exchange(log_size_, log) != log) {
    database_.run_script(
        fmt::format("PRAGMA wal_autocheckpoint = {}; PRAGMA journal_size_limit = {}",
                    log / page_size_, 2 * log));
  }
  database_.run("BEGIN IMMEDIATE");
  write_state(batch);
  const size_t left_out = write_journal(batch.journal, room ? room->transaction : INT64_MAX);
  if (room) shrink_journal(room->file);
  database_.run("COMMIT");

  // SQLite goes on writing to a file that has been deleted.
  if (inodes_of(path_) != inodes_)
    throw DatabaseError("a part of it was removed or replaced", true);
  // A pack fills the cache with pages that are not needed again, and a check must read the disk.
  if (batch.verify || batch.settings.contains("pack")) database_.run_script("PRAGMA shrink_memory");
  if (batch.verify) verify_records(database_);
  database_.tidy_on_close(true);
  return left_out;
}

void StateFile::write_state(const Batch& batch) {
  database_.run("DELETE FROM state WHERE id >= ?", static_cast<int64_t>(batch.whole_from));
  for (const auto& [id, body] : batch.state) {
    if (body.is_null()) {
      database_.run("DELETE FROM state WHERE id = ?", static_cast<int64_t>(id));
      continue;
    }
    const std::string text = to_json(body);
    database_.run("INSERT OR REPLACE INTO state VALUES (?, ?, ?)", static_cast<int64_t>(id), text,
                  checksum_of(id, {}, text));
  }
  for (const auto& [name, body] : batch.settings) {
    const std::string text = to_json(body);
    database_.run(
        "INSERT INTO settings (name, body, checksum) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE "
        "SET body = excluded.body, checksum = excluded.checksum",
        name, text, checksum_of(0, name, text));
    if (name == "journal_bytes") routine_bytes_ = body.integer();
  }
}

// Where they do not all fit, each section keeps its newest.
size_t StateFile::write_journal(const std::vector<JournalLine>& lines, int64_t most_bytes) {
  Sizes to_come{};
  for (const JournalLine& line : lines)
    to_come.at(static_cast<size_t>(line.section)) += std::ssize(line.body) + row_overhead;
  const Sizes before = bytes_written_;
  size_t left_out = 0;
  for (const JournalLine& line : lines) {
    int64_t& bytes = to_come.at(static_cast<size_t>(line.section));
    if (bytes > most_bytes / 2) {
      ++left_out;
    } else {
      append(line);
    }
    bytes -= std::ssize(line.body) + row_overhead;
  }
  for (size_t i = 0; i < before.size(); ++i) {
    SectionLimits limits = journal_sections.at(i);
    if (i == static_cast<size_t>(Section::routine) && routine_bytes_ != 0)
      limits.bytes = routine_bytes_;
    if (before.at(i) != bytes_written_.at(i)) trim(i, limits.bytes, lines.back().at - limits.age);
  }
  return left_out;
}

void StateFile::append(const JournalLine& line) {
  const auto section = static_cast<size_t>(line.section);
  bytes_written_.at(section) += std::ssize(line.body) + row_overhead;
  database_.run(inserts_.at(section), line.id, line.at.time_since_epoch().count(),
                bytes_written_.at(section), line.kind, line.event, line.body);
}

void StateFile::trim(size_t section, int64_t most_bytes, WallTime oldest) {
  database_.run(fmt::format("DELETE FROM {0} WHERE id < (SELECT id FROM {0} WHERE through > ? AND "
                            "at > ? ORDER BY id LIMIT 1)",
                            journal_sections.at(section).table),
                bytes_written_.at(section) - most_bytes, oldest.time_since_epoch().count());
}

// Notable lines may keep half of the room that is left, and errors half of the rest.
void StateFile::shrink_journal(int64_t largest_file) {
  const int64_t pages =
      database_.integer("PRAGMA page_count") - database_.integer("PRAGMA freelist_count");
  int64_t room = largest_file - (pages * page_size_);
  if (room >= 0) return;
  Sizes sizes = bytes_written_;
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes.at(i) -= database_.integer(
        fmt::format("SELECT through FROM {} ORDER BY id LIMIT 1", journal_sections.at(i).table));
    room += sizes.at(i);
  }
  for (const Section section : {Section::notable, Section::errors, Section::routine}) {
    const auto i = static_cast<size_t>(section);
    const int64_t share = std::max(section == Section::routine ? room : room / 2, page_size_);
    trim(i, share, WallTime::min());
    room -= std::min(share, sizes.at(i));
  }
}

}  // namespace belfry
