#include "dates.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include <belfry/text.hpp>

namespace belfry::schedule {
namespace {

using Numbers = std::array<unsigned, 3>;

std::optional<Numbers> three_numbers(std::string_view text) {
  const size_t separator = text.find_first_of("-/.");
  if (separator == std::string_view::npos) return std::nullopt;
  const auto parts = split(text, text[separator]);
  Numbers numbers{};
  if (parts.size() != numbers.size()) return std::nullopt;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].empty() || parts[i].size() > 4 ||
        std::from_chars(parts[i].begin(), parts[i].end(), numbers[i]).ptr != parts[i].end()) {
      return std::nullopt;
    }
  }
  return numbers;
}

std::optional<Day> day_of(unsigned year, unsigned month, unsigned day) {
  if (year < 1000 || month > 12 || day > 31) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / std::chrono::month(month) / std::chrono::day(day);
  return date.ok() ? std::optional(Day(date)) : std::nullopt;
}

// A date with its year last is refused even where only one reading is possible, so that a list
// is not half accepted in an order that belfry cannot know.
std::string objection(std::string_view text, const Numbers& numbers) {
  const auto [first, second, third] = numbers;
  if (first >= 1000) return fmt::format("there is no such date as `{}` (year-month-day)", text);
  const auto day_first = day_of(third, second, first);
  const auto month_first = day_of(third, first, second);
  if (day_first && month_first && day_first != month_first) {
    return fmt::format("`{}` is ambiguous; write {} or {} (year-month-day)", text,
                       spell(*day_first), spell(*month_first));
  }
  if (const auto day = day_first ? day_first : month_first)
    return fmt::format("write `{}` with its year first, as {}", text, spell(*day));
  return fmt::format("`{}` is not a date; write year-month-day, as in 2027-12-25", text);
}

Day parse_date(std::string_view written, std::string_view whole) {
  const std::string_view text = trim(written);
  const auto numbers = three_numbers(text);
  if (!numbers) {
    throw std::invalid_argument(fmt::format(
        R"(`{}` is not a date (2027-12-25), a range ("2027-07-01..2027-08-31") or an .ics file)",
        whole));
  }
  if (const auto day = std::apply(day_of, *numbers)) return *day;
  throw std::invalid_argument(objection(text, *numbers));
}

// Term dates are pasted from letters and web pages.
std::string in_plain_characters(std::string_view written) {
  constexpr auto plain =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\u00A0", " "},
                                                                    {"\u202F", " "},
                                                                    {"\u200B", ""},
                                                                    {"\u2011", "-"},
                                                                    {"\u2013", "-"},
                                                                    {"\u2026", ".."},
                                                                    {" - ", ".."},
                                                                    {" to ", ".."}});
  std::string text(written);
  for (const auto& [typed, meant] : plain) {
    // A range needs no more than this, and a long entry must not take long.
    for (size_t at = 0, count = 0; count < 8 && (at = text.find(typed)) != std::string::npos;
         ++count) {
      text.replace(at, typed.size(), meant);
    }
  }
  return text;
}

}  // namespace

DateRange parse_dates(std::string_view written) {
  const std::string plain = in_plain_characters(written);
  const std::string_view text = plain;
  const size_t dots = text.find("..");
  const Day first = parse_date(text.substr(0, dots), written);
  if (dots == std::string_view::npos) return {first, first};
  const Day last = parse_date(text.substr(dots + 2), written);
  if (last < first)
    throw std::invalid_argument(fmt::format("the range `{}` ends before it starts", text));
  return {first, last};
}

std::string spell(Day day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

}  // namespace belfry::schedule
