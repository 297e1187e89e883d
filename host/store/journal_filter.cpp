#include "store/journal_filter.hpp"

#include <fmt/ranges.h>

#include <array>

#include <belfry/json.hpp>

#include "language/json_reader.hpp"
#include "language/spelling.hpp"
#include "language/suggest.hpp"
#include "language/syntax_error.hpp"

namespace belfry {
namespace {

constexpr size_t longest_text = 1000;
constexpr std::string_view drill = R"("mode":"drill")";

bool starts_with_in_any_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text.substr(0, lower.size()), lower, {}, [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
}

// Tries sixteen places at a time for the needle's first, middle and last letters. The C library's
// searches take several times as long over a million short texts.
bool holds_in_any_case(std::string_view text, std::string_view lower) {
  using Block = uint8_t __attribute__((vector_size(16)));
  constexpr uint8_t small = 0x20;
  if (text.size() < lower.size()) return false;
  const size_t places = text.size() - lower.size() + 1;
  const auto agree = [&](size_t place, size_t letter) {
    Block block;
    std::memcpy(&block, text.data() + place + letter, sizeof block);
    return (block | small) == static_cast<uint8_t>(lower[letter] | small);
  };
  for (size_t next = 0; next < places; next += sizeof(Block)) {
    if (places >= sizeof(Block)) {
      const size_t place = std::min(next, places - sizeof(Block));
      const auto hits = std::bit_cast<std::array<uint64_t, 2>>(
          agree(place, 0) & agree(place, lower.size() / 2) & agree(place, lower.size() - 1));
      if ((hits[0] | hits[1]) == 0) continue;
    }
    for (size_t place = next; place < std::min(next + sizeof(Block), places); ++place) {
      if ((text[place] | small) == (lower[0] | small) &&
          starts_with_in_any_case(text.substr(place), lower)) {
        return true;
      }
    }
  }
  return false;
}

const Value& text_in(const Value& question, const char* name) {
  const Value& text = question[name];
  if (!text.is_null() && (!text.is_text() || text.size() > longest_text))
    throw SyntaxError(fmt::format("`{}` must be text of up to 1,000 bytes", name));
  return text;
}

std::string condition_for_kinds(const Value& given) {
  const std::vector<std::string> known{"event", "report", "command", "action",
                                       "done",  "error",  "note"};
  std::vector<std::string_view> kinds;
  for (const Value& kind : given.is_list() ? given.items() : std::span(&given, 1)) {
    if (std::ranges::count(known, kind.text()) == 0)
      throw SyntaxError(unknown("kind", to_text(kind), known));
    kinds.push_back(kind.text());
  }
  return fmt::format(" AND kind IN ('{}')", fmt::join(kinds, "', '"));
}

}  // namespace

WallTime time_in_utc(const Value& written) {
  const Timestamp time = parse_timestamp(written);
  return WallTime(time.local.time_since_epoch() - time.offset.value_or(0ms));
}

// An event's body starts with its signal.
std::string_view signal_in(std::string_view body, std::string& room) {
  constexpr std::string_view start = R"({"signal":")";
  if (!body.starts_with(start)) return {};
  const std::string_view signal =
      body.substr(start.size(), body.find('"', start.size()) - start.size());
  if (signal.find('\\') == std::string_view::npos) return signal;
  return room = parse_json(body, Origin::own).value["signal"].string();
}

bool JournalFilter::is_in(const Value& question) {
  return std::ranges::any_of(
      std::array{"text", "since", "until", "kind", "rule", "signal", "mode", "by"},
      [&](const char* name) { return !question[name].is_null(); });
}

JournalFilter::JournalFilter(const Value& question)
    : rule_(text_in(question, "rule")),
      by_(text_in(question, "by")),
      mode_(text_in(question, "mode")) {
  for (const auto& [name, sign] : {std::pair{"since", ">="}, {"until", "<"}}) {
    if (question[name].is_null()) continue;
    conditions_ +=
        fmt::format(" AND at {} {}", sign, time_in_utc(question[name]).time_since_epoch().count());
  }
  if (!question["kind"].is_null()) conditions_ += condition_for_kinds(question["kind"]);
  if (const Value& signal = text_in(question, "signal"); !signal.is_null())
    signal_.emplace(signal.text());
  if (!mode_.is_null() && mode_ != "live" && mode_ != "drill")
    throw SyntaxError(unknown("mode", mode_.text(), {"live", "drill"}));

  if (mode_ == "drill") needles_.emplace_back(drill);
  if (!rule_.is_null()) needles_.push_back(ascii_lower("\"rule\":" + to_json(rule_)));
  if (!by_.is_null()) needles_.push_back(ascii_lower("\"by\":" + to_json(by_)));
  for (const std::string_view word : split(text_in(question, "text").text(), ' ')) {
    const std::string quoted = to_json(ascii_lower(trim(word)));
    if (quoted.size() > 2) needles_.push_back(quoted.substr(1, quoted.size() - 2));
  }
  // The longest is the likeliest to be missing.
  std::ranges::stable_sort(needles_, std::greater(), &std::string::size);
}

bool JournalFilter::wants(std::string_view body) const {
  if (signal_) {
    std::string room;
    const std::string_view signal = signal_in(body, room);
    if (signal.empty() || !signal_->matches(signal)) return false;
  }
  const auto is_held = [&](std::string_view needle) { return holds_in_any_case(body, needle); };
  if (!std::ranges::all_of(needles_, is_held)) return false;
  const bool is_sure = rule_.is_null() && by_.is_null() && (mode_.is_null() || !is_held(drill));
  return is_sure || wants_parsed(parse_json(body, Origin::own).value);
}

// An event's fields and an action's parameters can look like anything.
bool JournalFilter::wants_parsed(const Value& body) const {
  const auto is_of_rule = [&](const Value& it) { return it["rule"] == rule_; };
  const Value& data =
      body["action"].is_null() && body["signal"].is_null() ? body["with"] : body["fields"];
  return (rule_.is_null() || is_of_rule(body) ||
          std::ranges::any_of(body["why"].items(), is_of_rule)) &&
         (by_.is_null() || ascii_lower(data["by"].text()) == ascii_lower(by_.text())) &&
         (mode_.is_null() || (body["mode"] == "drill") == (mode_ == "drill"));
}

}  // namespace belfry
