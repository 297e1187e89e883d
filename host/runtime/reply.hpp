// Replies on the control socket.
#pragma once

#include <functional>

#include <belfry/value.hpp>

namespace belfry {

using Reply = std::function<void(const Value&)>;

inline Value success(Value value) { return Value::object({{"value", std::move(value)}}); }

inline Value failure(std::string_view why, const char* code = nullptr) {
  Value reply = Value::object({{"error", why}});
  if (code != nullptr) reply.add("code", code);
  return reply;
}

}  // namespace belfry
