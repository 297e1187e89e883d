#include "store/journal_activity.hpp"

#include "language/json_reader.hpp"
#include "language/spelling.hpp"
#include "language/syntax_error.hpp"
#include "store/journal_filter.hpp"
#include "store/journal_scan.hpp"

namespace belfry {
namespace {

constexpr int64_t usual_buckets = 48;
constexpr int64_t most_buckets = 1000;

struct Bucket {
  int64_t events = 0;
  int64_t actions = 0;
  int64_t errors = 0;
  int64_t alarms = 0;
  int64_t acks = 0;
  int64_t total_ack_ms = 0;
  int64_t longest_ack_ms = 0;

  void count(std::string_view kind, std::string_view body) {
    actions += kind == "action" ? 1 : 0;
    errors += kind == "error" ? 1 : 0;
    if (kind != "event") return;
    ++events;
    std::string room;
    const std::string_view signal = signal_in(body, room);
    alarms += signal.starts_with("alarm/raised/") ? 1 : 0;
    if (!signal.starts_with("alarm/acked/")) return;
    const double seconds = parse_json(body, Origin::own).value["fields"]["elapsed"].number();
    const int64_t took = std::llround(std::clamp(seconds, 0.0, 1e9) * 1000);
    add({.acks = 1, .total_ack_ms = took, .longest_ack_ms = took});
  }

  void add(const Bucket& other) {
    events += other.events;
    actions += other.actions;
    errors += other.errors;
    alarms += other.alarms;
    acks += other.acks;
    total_ack_ms += other.total_ack_ms;
    longest_ack_ms = std::max(longest_ack_ms, other.longest_ack_ms);
  }

  Value from(WallTime start) const {
    return Value::object({{"at", format_timestamp(start)},
                          {"events", events},
                          {"actions", actions},
                          {"errors", errors},
                          {"alarms", alarms},
                          {"acks", acks},
                          {"mean_ack_ms", acks != 0 ? Value(total_ack_ms / acks) : Value()},
                          {"longest_ack_ms", acks != 0 ? Value(longest_ack_ms) : Value()}});
  }
};

}  // namespace

Value activity(const std::string& folder, Database& database, Value question) {
  const WallTime until = question["until"].is_null()
                             ? std::chrono::ceil<Duration>(std::chrono::system_clock::now())
                             : time_in_utc(question["until"]);
  const WallTime since = question["since"].is_null() ? until - 24h : time_in_utc(question["since"]);
  const int64_t count =
      question["buckets"].is_null() ? usual_buckets : question["buckets"].integer();
  if (since >= until) throw SyntaxError("`since` must be before `until`");
  if (count < 1 || count > most_buckets) throw SyntaxError("`buckets` must be from 1 to 1,000");
  const Duration length = (until - since + Duration(count - 1)) / count;
  question.set("since", format_timestamp(since));
  question.set("until", format_timestamp(until));
  const JournalFilter filter(question);

  const auto count_share = [&](Database& own, Ids ids) {
    std::vector<Bucket> buckets(static_cast<size_t>(count));
    for (const SectionLimits& section : journal_sections) {
      Rows row = own.query(fmt::format("SELECT at, kind, body FROM {} WHERE id > ? AND id < ?{}",
                                       section.table, filter.conditions()),
                           ids.after, ids.before);
      while (row.next()) {
        const auto which =
            static_cast<size_t>((WallTime(Duration(row.integer(0))) - since) / length);
        const std::string_view body = row.text(2);
        if (filter.wants(body)) buckets.at(which).count(row.text(1), body);
      }
    }
    return buckets;
  };
  std::vector<Bucket> all(static_cast<size_t>(count));
  for (auto& share : in_shares(folder, ids_in(database, question), count_share)) {
    const std::vector<Bucket> buckets = share.get();
    for (size_t i = 0; i < all.size(); ++i) all[i].add(buckets[i]);
  }
  const auto described = [&](size_t i) {
    return all[i].from(since + (length * static_cast<int64_t>(i)));
  };
  return Value::object(
      {{"bucket_ms", length.count()}, {"buckets", Value::list(all.size(), described)}});
}

}  // namespace belfry
