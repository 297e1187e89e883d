#include "http/listener.hpp"

#include "checks/check_with.hpp"
#include "http/incoming.hpp"

namespace belfry::http {
namespace {

constexpr size_t longest_incoming_body = 64UL * 1024;
constexpr std::chrono::seconds store_patience(10);

}  // namespace

Listener::Listener(Host host, const Value& options)
    : host_(host),
      token_(trim(options["token"].text())),
      server_({.address = web::listening_address(options["listen"]),
               .certificate = web::Certificate::named_in(options, "listen_cert", "listen_key"),
               .headers = {{"Cache-Control", "no-store"}},
               .most_connections = 128,
               .keep_alive = false}) {
  server_.start(std::bind_front(&Listener::judge, this));
}

void Listener::check(const Value& options, const Problems& problems) {
  check_with(web::listening_address, options, "listen", problems);
  web::Certificate::check(options, "listen_cert", "listen_key", problems);
  if (trim(options["token"].text()).empty()) {
    problems.add({"listen"}, "listen needs a token, which callers must show");
  }
}

web::Plan Listener::judge(const web::Head& head) {
  const auto raise = [this, incoming = Incoming(head, token_)](const std::string& body,
                                                               const web::Respond& respond) {
    const uint64_t receipt = ++last_receipt_;
    host_.event(incoming.signal(), incoming.fields(host_, body), 0, receipt);
    waiting_.emplace(receipt, respond);
    server_.after(store_patience, [this, receipt] {
      answer(receipt, 503, "the event was raised, but is not stored yet");
    });
  };
  return {.answer = raise, .longest_body = longest_incoming_body, .trusted = true};
}

void Listener::stored(uint64_t receipt) {
  server_.post([this, receipt] { answer(receipt, 200, "stored"); });
}

void Listener::answer(uint64_t receipt, unsigned status, const char* text) {
  if (const auto caller = waiting_.extract(receipt)) {
    caller.mapped()(web::Response::plain(status, text));
  }
}

}  // namespace belfry::http
