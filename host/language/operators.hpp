// How the rule language reads and combines values. Null stands for unknown throughout.
#pragma once

#include <optional>

#include <belfry/value.hpp>

namespace belfry {

// No text that an expression or a template builds is longer.
constexpr size_t longest_text = size_t{1} << 20U;

// A number, from a number or from text that spells one; or null.
Value as_number(const Value& value);
std::optional<bool> truth(const Value& value);
inline bool is_true(const Value& value) { return truth(value).value_or(false); }

std::optional<bool> equal(const Value& left, const Value& right);
std::optional<std::partial_ordering> compare(const Value& left, const Value& right);
std::optional<bool> contains(const Value& whole, const Value& part);

// `sign` is one of + - * / %.
Value calculate(char sign, const Value& left, const Value& right);
Value join(const Value& left, const Value& right);
Value reach_into(const Value& whole, const Value& index);

}  // namespace belfry
