#include "store/journal_reader.hpp"

#include <fmt/format.h>

#include <charconv>
#include <functional>
#include <set>

#include "language/json_reader.hpp"
#include "language/lists.hpp"
#include "language/spelling.hpp"
#include "store/journal_activity.hpp"
#include "store/journal_filter.hpp"
#include "store/journal_scan.hpp"

namespace belfry {
namespace {

constexpr int64_t usual_entries = 50;
constexpr int64_t most_entries = 2000;

// Of a row with the columns id, at, kind, event and body.
Value entry_of(const Rows& row) {
  Value entry = Value::object({{"id", row.integer(0)},
                               {"at", format_timestamp(WallTime(Duration(row.integer(1))))},
                               {"kind", row.text(2)}});
  if (row.integer(3) != 0) entry.add("event", row.integer(3));
  const Value body = parse_json(row.text(4), Origin::own).value;
  const auto unless_stored = [&](const char* name, const Value& usual) {
    if (body.find(name) == nullptr) entry.add(name, usual);
  };
  for (const auto& [name, value] : body.members()) entry.add(name, value);
  if (row.text(2) == "action" || row.text(2) == "done") unless_stored("attempt", 1);
  if (row.text(2) == "event" || row.text(2) == "report") {
    unless_stored("mode", "live");
    unless_stored("from", "outside");
  }
  return entry;
}

// The first entries that meet some conditions, from one end of the journal.
struct Search {
  std::string conditions;
  std::function<bool(std::string_view body)> wants;
  size_t limit = 1;
  bool backwards = true;
  std::vector<Value> found{};

  bool is_full() const { return found.size() >= limit; }

  void keep(std::vector<Value> more) {
    std::ranges::move(more, std::back_inserter(found));
    std::ranges::sort(found, {},
                      [&](const Value& it) { return it["id"].integer() * (backwards ? -1 : 1); });
    found.resize(std::min(found.size(), limit));
  }

  // Section by section, as merging them row by row would take longer than all the rest.
  void run(Database& database, Ids ids) {
    database.define("wanted", wants);
    for (const SectionLimits& section : journal_sections) {
      if (is_full()) (backwards ? ids.after : ids.before) = found.back()["id"].integer();
      Rows row = database.query(fmt::format("SELECT id, at, kind, event, body FROM {} WHERE id > ? "
                                            "AND id < ?{} AND wanted(body) ORDER BY id{}",
                                            section.table, conditions, backwards ? " DESC" : ""),
                                ids.after, ids.before);
      std::vector<Value> more;
      while (more.size() < limit && row.next()) more.push_back(entry_of(row));
      keep(std::move(more));
    }
  }

  // Most searches are over within the nearest entries, and need no thread.
  void run_on_every_core(const std::string& folder, Database& database, Ids ids) {
    Ids nearest = ids;
    if (ids.before - ids.after > smallest_share && backwards) {
      ids.before = (nearest.after = ids.before - smallest_share) + 1;
    } else if (ids.before - ids.after > smallest_share) {
      ids.after = (nearest.before = ids.after + smallest_share) - 1;
    } else {
      ids = {0, 0};
    }
    run(database, nearest);
    if (is_full() || ids.before == 0) return;
    const Search rest{conditions, wants, limit - found.size(), backwards};
    const auto search_share = [&](Database& own, Ids share) {
      Search search = rest;
      search.run(own, share);
      return search.found;
    };
    for (auto& share : in_shares(folder, ids, search_share)) keep(share.get());
  }

  Value oldest_first() {
    if (backwards) std::ranges::reverse(found);
    return list_of(found);
  }
};

Search search_for(const JournalFilter& filter) {
  return {filter.conditions(), [&](std::string_view body) { return filter.wants(body); }};
}

Value log(const std::string& folder, Database& database, const Value& question) {
  const JournalFilter filter(question);
  const Value& limit = question["limit"];
  Search search = search_for(filter);
  search.limit = static_cast<size_t>(
      limit.is_null() ? usual_entries : std::clamp<int64_t>(limit.integer(), 1, most_entries));
  search.backwards = question["after"].is_null();
  search.run_on_every_core(folder, database, ids_in(database, question));
  return search.oldest_first();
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

void add_consequences(Value& story, Database& database) {
  std::string sql;
  for (const SectionLimits& section : journal_sections) {
    sql += fmt::format("{}SELECT id, at, kind, event, body FROM {} WHERE id > ?1 AND event >= ?2",
                       sql.empty() ? "" : " UNION ALL ", section.table);
  }
  const Value first = story.items()[0];
  std::set<int64_t> events{first["event"].integer()};
  Rows row = database.query(sql + " ORDER BY id", first["id"].integer(), *events.begin());
  while (std::cmp_less(story.size(), most_entries) && row.next()) {
    if (!events.contains(row.integer(3)) && !may_be_caused_by(events, row.text(4))) continue;
    Value entry = entry_of(row);
    if (events.contains(entry["cause"].integer())) events.insert(entry["event"].integer());
    if (events.contains(entry["event"].integer())) story.push(std::move(entry));
  }
}

bool is_engines_event(std::string_view body) {
  return body.find(R"("from":"engine")") != std::string_view::npos &&
         parse_json(body, Origin::own).value["from"] == "engine";
}

Value explain(const std::string& folder, Database& database, const Value& question) {
  const int64_t chosen = question["event"].integer();
  const Value signal = chosen == 0 ? question["signal"] : Value();
  const JournalFilter filter(Value::object({{"kind", "event"}, {"signal", signal}}));
  Search search = search_for(filter);
  if (chosen != 0) {
    search.conditions = fmt::format(" AND event = {} AND kind IN ('event', 'report')", chosen);
  } else if (signal.is_null()) {
    search.wants = [](std::string_view body) { return !is_engines_event(body); };
  }
  search.run_on_every_core(folder, database, ids_in(database, {}));
  Value story = search.oldest_first();
  if (story.size() != 0) add_consequences(story, database);
  return story;
}

Value answer(const std::string& folder, Database& database, const Value& question) {
  if (question["say"] == "explain") return explain(folder, database, question);
  if (question["say"] == "activity") return activity(folder, database, question);
  return log(folder, database, question);
}

}  // namespace

bool is_journal_question(const Value& question) {
  const Value& what = question["say"];
  return what == "log" || what == "explain" || what == "activity";
}

Value read_journal(const std::string& folder, const Value& question) {
  Database database = open_journal(folder, true);
  return answer(folder, database, question);
}

std::optional<Value> glance_at_journal(const std::string& folder, const Value& question) {
  Database database = open_journal(folder, false);
  const Ids ids = ids_in(database, question);
  const bool is_paging = question["say"] == "log" && !JournalFilter::is_in(question);
  if (!is_paging && ids.before - ids.after > smallest_share) return std::nullopt;
  return answer(folder, database, question);
}

Value step_of(const Value& entry) {
  Value step = Value::object({{"at", entry["at"]}});
  const Value& with = entry["with"];
  if (entry["kind"] == "command" && (with["ack"].is_text() || with["shelve"].is_text())) {
    for (const auto& [name, value] : with.members()) {
      if (!value.is_null()) step.add(name, value);
    }
  } else if (entry["from"] == "outside") {
    step.add("signal", entry["signal"]);
    if (entry["fields"].size() != 0) step.add("fields", entry["fields"]);
  } else if (entry["from"] == "point") {
    step.add("point", entry["signal"]);
    step.add("value", entry["fields"]["value"]);
    if (entry["kind"] == "report" && !entry["fields"]["value"].is_null()) step.add("initial", true);
  } else {
    return {};
  }
  if (entry["mode"] == "drill") step.add("mode", "drill");
  return step;
}

Value recent_steps(const std::string& folder, const Value& since, size_t most) {
  Database database = open_journal(folder, true);
  const JournalFilter filter(
      Value::object({{"kind", Value::list({"event", "report", "command"})}, {"since", since}}));
  Search search{filter.conditions(), [](std::string_view body) { return !is_engines_event(body); },
                most};
  search.run_on_every_core(folder, database, ids_in(database, {}));
  const Value entries = search.oldest_first();
  Value steps = Value::list();
  for (const Value& entry : entries.items()) {
    if (Value step = step_of(entry); !step.is_null()) steps.push(std::move(step));
  }
  return steps;
}

}  // namespace belfry
