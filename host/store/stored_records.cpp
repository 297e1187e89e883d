#include "store/stored_records.hpp"

#include <fmt/format.h>

#include "language/json_reader.hpp"
#include "language/stable_hash.hpp"

namespace belfry {
namespace {

// Each gives the id, the name and the body.
constexpr std::array<std::pair<const char*, const char*>, 2> tables{
    {{"state", "id, ''"}, {"settings", "0, name"}}};

uint64_t id_of(const Rows& row) { return static_cast<uint64_t>(row.integer(0)); }

// A row from format 1 has no checksum until it is next written.
bool is_sound(const Rows& row) {
  return row.integer(3) == 0 || row.integer(3) == checksum_of(id_of(row), row.text(1), row.text(2));
}

Rows rows_of(Database& database, size_t table, const char* order = "") {
  const char* checksum = database.integer("PRAGMA user_version") == 1 ? "0" : "checksum";
  return database.query(fmt::format("SELECT {1}, body, {2} FROM {0} ORDER BY {0}.id {3}",
                                    tables.at(table).first, tables.at(table).second, checksum,
                                    order));
}

// Null if it is damaged.
Value body_of(const Rows& row) {
  if (!is_sound(row)) return {};
  return parse_json(row.text(2), Origin::own).value;
}

bool is_garbled(const Rows& row, const Value& body) {
  return body.is_null() && (row.text(2) != "null" || !is_sound(row));
}

// A page that has lost count of its rows would otherwise just seem to have fewer.
void check_structure(Database& database, size_t table) {
  Rows verdict = database.query(fmt::format("PRAGMA quick_check({})", tables.at(table).first));
  if (!verdict.next() || verdict.text(0) != "ok") throw DatabaseError("a table is garbled", true);
}

template <class Visit>
void read_table(Database& database, size_t table, const Visit& visit) {
  check_structure(database, table);
  for (Rows row = rows_of(database, table); row.next();) {
    if (!visit(row)) throw DatabaseError("a record is garbled", true);
  }
}

}  // namespace

int64_t checksum_of(uint64_t id, std::string_view name, std::string_view body) {
  const uint64_t hash = stable_hash(body) ^ (stable_hash(name) + id);
  return static_cast<int64_t>(((hash ^ (hash >> 32U)) % INT32_MAX) + 1);
}

void read_records(Database& database, Stored& stored) {
  read_table(database, 0, [&](const Rows& row) {
    return !is_garbled(row, stored.state.emplace_back(Record{id_of(row), body_of(row)}).body);
  });
  read_table(database, 1, [&](const Rows& row) {
    return !is_garbled(row, stored.settings[std::string(row.text(1))] = body_of(row));
  });
}

void verify_records(Database& database) {
  for (size_t table = 0; table < tables.size(); ++table) {
    read_table(database, table, [](const Rows& row) {
      return row.integer(3) != 0 ? is_sound(row) : !is_garbled(row, body_of(row));
    });
  }
}

// A scan stops at a bad page, so each table is read from both ends.
bool salvage_records(Database& database, Batch& batch) {
  bool whole = true;
  for (size_t table = 0; table < tables.size(); ++table) {
    for (const char* order : {"ASC", "DESC"}) {
      try {
        for (Rows row = rows_of(database, table, order); row.next();) {
          Value body = body_of(row);
          if (is_garbled(row, body)) {
            whole = false;
          } else if (table == 0) {
            batch.state.try_emplace(id_of(row), std::move(body));
          } else {
            batch.settings.try_emplace(std::string(row.text(1)), std::move(body));
          }
        }
        check_structure(database, table);
        break;
      } catch (const DatabaseError&) {
        whole = false;
      }
    }
  }
  return whole;
}

}  // namespace belfry
