#pragma once

#include <optional>

#include <belfry/value.hpp>

namespace belfry {

// What each rule, alarm and situation made of one event, for `explain`.
class Reasons {
 public:
  explicit Reasons(bool wanted) : wanted_(wanted) {}

  bool wanted() const { return wanted_; }
  const Value& list() const { return list_; }

  void add(const Value& rule, std::string_view outcome, std::string_view reason = {},
           const Value& tree = {}) {
    if (!wanted_) return;
    Value one = Value::object({{"rule", rule}, {"outcome", outcome}});
    if (!reason.empty()) one.add("reason", reason);
    if (!tree.is_null()) one.add("tree", tree);
    list_.push(std::move(one));
  }

  // The expression itself is left out, as it may hold a PIN.
  static const char* for_condition(std::optional<bool> truth) {
    return truth ? "its `if` is false"
                 : "its `if` is unknown: a value in it is missing or of the wrong kind";
  }

 private:
  bool wanted_;
  Value list_ = Value::list();
};

}  // namespace belfry
