#pragma once

#include <array>
#include <string>

#include "store/batch.hpp"
#include "store/database.hpp"

namespace belfry {

// The SQLite file and its schema. Everything throws DatabaseError.
class StateFile {
 public:
  static constexpr int64_t format_version = 1;

  static std::string path_in(const std::string& folder) { return folder + "/state.db"; }
  // Works on a full disk too. A file from a newer belfry throws std::runtime_error.
  static Stored read(const std::string& folder, bool with_journal = true);
  // Renames the file, whole, and returns its new name.
  static std::string set_aside(const std::string& folder);

  // Makes the file if there is none.
  explicit StateFile(const std::string& folder);

  void write(const Batch& batch);

 private:
  void append(const JournalLine& line);
  void trim(size_t section, WallTime now);

  Database database_;
  std::array<int64_t, journal_sections.size()> bytes_written_{};
  std::array<std::string, journal_sections.size()> inserts_;
  int64_t routine_bytes_ = 0;  // the site's own limit, if it has one
  bool syncing_ = true;
};

}  // namespace belfry
