#include "store/state_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "language/json_reader.hpp"

namespace belfry {
namespace {

// A journal row's `through` is the bytes ever written to its table, which gives the table's size
// without a scan.
std::string schema() {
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
  return sql + fmt::format("PRAGMA user_version = {}; COMMIT;", StateFile::format_version);
}

Value body_of(const Rows& row) {
  ParsedJson parsed = parse_json(row.text(1), Origin::own);
  if (parsed.error != nullptr) throw DatabaseError("a record is garbled", true);
  return std::move(parsed.value);
}

// The file holds the pack, and so perhaps its secrets. SQLite's other files copy its mode.
std::string made_private(std::string file) {
  if (const int created = open(file.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600); created >= 0)
    close(created);
  return file;
}

}  // namespace

Stored StateFile::read(const std::string& folder, bool with_journal) {
  Stored stored;
  if (!std::filesystem::exists(path_in(folder))) return stored;
  Database database(path_in(folder), false);
  // With an exclusive lock SQLite needs no new file for the log's index.
  database.run_script("PRAGMA locking_mode = EXCLUSIVE");
  const int64_t version = database.integer("PRAGMA user_version");
  if (version > format_version) {
    throw std::runtime_error(
        fmt::format("{} is in format {}, from a newer belfry; this one reads up to {}",
                    path_in(folder), version, format_version));
  }
  if (version == 0) return stored;
  if (database.integer("SELECT count(*) FROM sqlite_schema WHERE name IN ('state', 'settings')") !=
      2) {
    throw DatabaseError("a table is missing", true);
  }

  for (Rows row = database.query("SELECT id, body FROM state ORDER BY id"); row.next();) {
    stored.state.push_back({static_cast<uint64_t>(row.integer(0)), body_of(row)});
  }
  for (Rows row = database.query("SELECT name, body FROM settings"); row.next();) {
    stored.settings[std::string(row.text(0))] = body_of(row);
  }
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

std::string StateFile::set_aside(const std::string& folder) {
  namespace fs = std::filesystem;
  std::string name;
  for (int number = 1; name.empty() || fs::exists(name); ++number) {
    name = fmt::format("{}/damaged-{}.db", folder, number);
  }
  std::error_code ignored;
  for (const char* suffix : {"-shm", "-wal", ""})
    fs::rename(path_in(folder) + suffix, name + suffix, ignored);
  return name;
}

// Each commit rewrites a few part-filled pages, so small pages spare an SD card.
StateFile::StateFile(const std::string& folder) : database_(made_private(path_in(folder)), true) {
  database_.run_script(
      "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "PRAGMA secure_delete = FAST; PRAGMA cache_size = -512; PRAGMA wal_autocheckpoint = 4000;"
      "PRAGMA journal_size_limit = 8388608");
  if (database_.integer("PRAGMA user_version") == 0) database_.run_script(schema());
  routine_bytes_ = database_.integer("SELECT body FROM settings WHERE name = 'journal_bytes'");
  for (size_t i = 0; i < journal_sections.size(); ++i) {
    const char* table = journal_sections.at(i).table;
    bytes_written_.at(i) =
        database_.integer(fmt::format("SELECT through FROM {} ORDER BY id DESC LIMIT 1", table));
    inserts_.at(i) = fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?, ?, ?, ?)", table);
  }
}

// In WAL mode a commit that is not synced can be lost, but cannot damage the file.
void StateFile::write(const Batch& batch) {
  if (std::exchange(syncing_, batch.sync) != batch.sync) {
    database_.run_script(batch.sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  }
  database_.run("BEGIN IMMEDIATE");
  for (const auto& [id, body] : batch.state) {
    if (body.is_null()) {
      database_.run("DELETE FROM state WHERE id = ?", static_cast<int64_t>(id));
    } else {
      database_.run("INSERT OR REPLACE INTO state VALUES (?, ?)", static_cast<int64_t>(id),
                    to_json(body));
    }
  }
  for (const auto& [name, body] : batch.settings) {
    database_.run(
        "INSERT INTO settings (name, body) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = "
        "excluded.body",
        name, to_json(body));
    if (name == "journal_bytes") routine_bytes_ = body.integer();
  }
  const auto before = bytes_written_;
  for (const JournalLine& line : batch.journal) append(line);
  for (size_t i = 0; i < before.size(); ++i) {
    if (before.at(i) != bytes_written_.at(i)) trim(i, batch.journal.back().at);
  }
  database_.run("COMMIT");
}

void StateFile::append(const JournalLine& line) {
  constexpr int64_t row_overhead = 32;
  const auto section = static_cast<size_t>(line.section);
  bytes_written_.at(section) += std::ssize(line.body) + row_overhead;
  database_.run(inserts_.at(section), line.id, line.at.time_since_epoch().count(),
                bytes_written_.at(section), line.kind, line.event, line.body);
}

void StateFile::trim(size_t section, WallTime now) {
  auto [table, most_bytes, most_age] = journal_sections.at(section);
  if (section == static_cast<size_t>(Section::routine) && routine_bytes_ != 0)
    most_bytes = routine_bytes_;
  database_.run(fmt::format("DELETE FROM {0} WHERE id < (SELECT id FROM {0} WHERE through > ? AND "
                            "at > ? ORDER BY id LIMIT 1)",
                            table),
                bytes_written_.at(section) - most_bytes,
                (now - most_age).time_since_epoch().count());
}

}  // namespace belfry
