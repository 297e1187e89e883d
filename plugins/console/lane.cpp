#include "console/lane.hpp"

namespace belfry::console {
namespace {

constexpr size_t most_waiting = 64;

Value failure(const char* code, const std::string& why) {
  return Value::object({{"error", why}, {"code", code}});
}

}  // namespace

void Lane::ask(const Value& request, const Take& take) {
  if (waiting_ >= most_waiting) {
    take(failure("busy", "too much is waiting; try again in a moment"));
    return;
  }
  ++waiting_;
  worker_.post([this, request, take, deadline = control::Client::Clock::now() + patience_] {
    Value reply;
    try {
      reply = client_.ask(request, deadline);
    } catch (const std::runtime_error& error) {
      reply = failure("silent", error.what());
    }
    --waiting_;
    take(reply);
  });
}

}  // namespace belfry::console
