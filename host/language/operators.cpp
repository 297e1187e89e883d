#include "language/operators.hpp"

#include <charconv>
#include <cmath>

#include <belfry/json.hpp>

namespace belfry {
namespace {

template <class Number>
std::optional<Number> read_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Nothing if the result is no integer, or does not fit one.
std::optional<int64_t> calculate_exactly(char sign, int64_t left, int64_t right) {
  int64_t result = 0;
  bool inexact = right == 0 || right == -1;
  if (sign == '+') {
    inexact = __builtin_add_overflow(left, right, &result);
  } else if (sign == '-') {
    inexact = __builtin_sub_overflow(left, right, &result);
  } else if (sign == '*') {
    inexact = __builtin_mul_overflow(left, right, &result);
  } else if (!inexact) {
    result = sign == '/' ? left / right : left % right;
    inexact = sign == '/' && left % right != 0;
  }
  return inexact ? std::nullopt : std::optional(result);
}

}  // namespace

Value as_number(const Value& value) {
  if (!value.is_text()) return value.is_number() ? value : Value();
  std::string_view text = trim(value.text());
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto integer = read_whole<int64_t>(text)) return *integer;
  const auto real = read_whole<double>(text);
  return real ? Value(*real) : Value();
}

std::optional<bool> truth(const Value& value) {
  if (value.is_boolean()) return value.boolean();
  if (const Value number = as_number(value); !number.is_null()) return number.number() != 0;
  const std::string word = ascii_lower(trim(value.text()).substr(0, 6));
  if (word == "on" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "false" || word == "no") return false;
  return std::nullopt;
}

std::optional<bool> equal(const Value& left, const Value& right) {
  if (left.is_null() || right.is_null()) return std::nullopt;
  if (left.is_boolean() || right.is_boolean()) {
    const auto one = truth(left);
    const auto other = truth(right);
    return one && other ? std::optional(*one == *other) : std::nullopt;
  }
  if (left.is_number() || right.is_number()) return as_number(left) == as_number(right);
  return left == right;
}

std::optional<std::partial_ordering> compare(const Value& left, const Value& right) {
  const Value one = as_number(left);
  const Value other = as_number(right);
  if (one.is_null() || other.is_null()) return std::nullopt;
  if (one.is_integer() && other.is_integer()) return one.integer() <=> other.integer();
  return one.number() <=> other.number();
}

std::optional<bool> contains(const Value& whole, const Value& part) {
  if (part.is_null()) return std::nullopt;
  if (whole.is_text()) return whole.text().find(to_text(part)) != std::string_view::npos;
  if (whole.is_object()) return whole.find(to_text(part)) != nullptr;
  if (!whole.is_list()) return std::nullopt;
  return std::ranges::any_of(whole.items(),
                             [&](const Value& item) { return equal(part, item).value_or(false); });
}

Value calculate(char sign, const Value& left, const Value& right) {
  const Value one = as_number(left);
  const Value other = as_number(right);
  if (one.is_null() || other.is_null()) return {};
  if (one.is_integer() && other.is_integer()) {
    if (const auto exact = calculate_exactly(sign, one.integer(), other.integer())) return *exact;
  }
  switch (sign) {
    case '+':
      return one.number() + other.number();
    case '-':
      return one.number() - other.number();
    case '*':
      return one.number() * other.number();
    case '/':
      return one.number() / other.number();
    default:
      return std::fmod(one.number(), other.number());
  }
}

Value join(const Value& left, const Value& right) {
  if (left.is_null() || right.is_null()) return {};
  const std::string joined = to_text(left) + to_text(right);
  return joined.size() > longest_text ? Value() : Value(joined);
}

Value reach_into(const Value& whole, const Value& index) {
  if (index.is_null()) return {};
  if (whole.is_object()) return index.is_text() ? whole[index.text()] : whole[to_json(index)];
  const Value place = as_number(index);
  const double at = place.is_null() ? -1 : place.number();
  const bool inside = at >= 0 && at < static_cast<double>(whole.items().size());
  return inside && at == std::floor(at) ? whole.items()[static_cast<size_t>(at)] : Value();
}

}  // namespace belfry
