#include "store/journal_reader.hpp"

#include <fmt/format.h>

#include <charconv>
#include <functional>
#include <set>

#include "language/json_reader.hpp"
#include "language/lists.hpp"
#include "language/pattern.hpp"
#include "language/spelling.hpp"
#include "store/state_file.hpp"

namespace belfry {
namespace {

constexpr int64_t most_entries = 2000;

struct Scan {
  int64_t after = 0;
  bool backwards = false;
  std::string kind{};
  std::string containing{};  // a quick test, before an entry is parsed
  int64_t from_event = 0;
  int64_t before = INT64_MAX;
  std::function<bool(const Rows&)> worth_parsing = [](const Rows&) { return true; };
};

Value entry_of(const Rows& row) {
  Value entry = Value::object({{"id", row.integer(0)},
                               {"at", format_timestamp(WallTime(Duration(row.integer(1))))},
                               {"kind", row.text(2)}});
  if (row.integer(3) != 0) entry.add("event", row.integer(3));
  const Value body = parse_json(row.text(4), Origin::own).value;
  for (const auto& [name, value] : body.members()) entry.add(name, value);
  return entry;
}

// Calls `visit` for each entry of all the sections, in order, until it returns false.
void scan(Database& database, const Scan& wanted, const std::function<bool(Value)>& visit) {
  std::string sql;
  for (const SectionLimits& section : journal_sections) {
    sql += fmt::format(
        "{}SELECT id, at, kind, event, body FROM {} WHERE id > ?1 AND id < ?5 AND (?2 = '' OR kind "
        "= ?2)"
        " AND event >= ?4 AND (?3 = '' OR instr(body, ?3))",
        sql.empty() ? "" : " UNION ALL ", section.table);
  }
  sql += wanted.backwards ? " ORDER BY id DESC" : " ORDER BY id";
  Rows row = database.query(sql, wanted.after, wanted.kind, wanted.containing, wanted.from_event,
                            wanted.before);
  while (row.next() && (!wanted.worth_parsing(row) || visit(entry_of(row)))) {
  }
}

// The start of every signal that a pattern matches, as it stands in an entry.
std::string fixed_start(const Value& pattern) {
  std::string start = to_json(pattern.text().substr(0, pattern.text().find_first_of("*{")));
  start.pop_back();
  if (start.ends_with('/')) start.pop_back();
  return pattern.is_null() ? "" : start;
}

std::optional<Pattern> pattern_in(const Value& question) {
  return question["signal"].is_null() ? std::nullopt
                                      : std::optional(Pattern(question["signal"].text()));
}

Value log(Database& database, const Value& question) {
  const auto pattern = pattern_in(question);
  const Value& rule = question["rule"];
  const int64_t limit = std::clamp<int64_t>(question["limit"].integer(), 1, most_entries);
  Scan wanted{question["after"].integer(), question["after"].is_null(), question["kind"].string(),
              rule.is_null() ? fixed_start(question["signal"]) : "\"rule\":" + to_json(rule)};
  if (!question["before"].is_null()) wanted.before = question["before"].integer();
  std::vector<Value> found;
  scan(database, wanted, [&](Value entry) {
    if (!pattern || pattern->matches(entry["signal"].text())) found.push_back(std::move(entry));
    return std::ssize(found) < limit;
  });
  if (wanted.backwards) std::ranges::reverse(found);
  return list_of(found);
}

// It errs toward true, as an event's own fields may have a `cause` too.
bool may_be_caused_by(const std::set<int64_t>& events, std::string_view body) {
  constexpr std::string_view key = "\"cause\":";
  for (size_t at = body.find(key); at != std::string_view::npos; at = body.find(key)) {
    body.remove_prefix(at + key.size());
    int64_t cause = 0;
    std::from_chars(body.begin(), body.end(), cause);
    if (events.contains(cause)) return true;
  }
  return false;
}

Value explain(Database& database, const Value& question) {
  const auto pattern = pattern_in(question);
  const int64_t chosen = question["event"].integer();
  Value story = Value::list();
  Scan earlier{0, true, "event", fixed_start(question["signal"]), chosen};
  earlier.worth_parsing = [&](const Rows& row) { return chosen == 0 || row.integer(3) == chosen; };
  scan(database, earlier, [&](Value entry) {
    const bool wanted =
        pattern ? pattern->matches(entry["signal"].text()) : entry["from"] != "engine";
    if (chosen != 0 || wanted) story.push(std::move(entry));
    return story.size() == 0;
  });
  if (story.size() == 0) return story;

  const Value first = story.items()[0];
  std::set<int64_t> events{first["event"].integer()};
  Scan later{.after = first["id"].integer(), .from_event = *events.begin()};
  later.worth_parsing = [&](const Rows& row) {
    return events.contains(row.integer(3)) || may_be_caused_by(events, row.text(4));
  };
  scan(database, later, [&](Value entry) {
    if (events.contains(entry["cause"].integer())) events.insert(entry["event"].integer());
    if (events.contains(entry["event"].integer())) story.push(std::move(entry));
    return std::cmp_less(story.size(), most_entries);
  });
  return story;
}

}  // namespace

Value read_journal(const std::string& folder, const Value& question) {
  Database database(StateFile::path_in(folder), false);
  database.run_script("PRAGMA query_only = ON; PRAGMA cache_size = -256");
  return question["say"] == "explain" ? explain(database, question) : log(database, question);
}

}  // namespace belfry
