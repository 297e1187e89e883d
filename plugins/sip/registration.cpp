#include "sip/registration.hpp"

#include <fmt/format.h>
#include <sofia-sip/sip_header.h>

#include "net/look_up.hpp"

namespace belfry::sip {
namespace {

// A challenge, a lifetime that is too short, another challenge, and a stale nonce.
constexpr int most_repeats = 4;
constexpr sip_time_t longest_lifetime = 86400;

}  // namespace

Registration::Registration(Host host, const Stack& stack, const Settings& settings)
    : host_(host),
      stack_(stack),
      account_(*settings.account),
      family_(settings.listen.family()),
      lifetime_(std::max(120s, std::chrono::ceil<std::chrono::seconds>(2 * account_.every))),
      backoff_(1s, std::min<Duration>(account_.every, 15s)),
      on_response_([this](const sip_t& response) {
        detail::guard([&] { take(response); }, [&](const char* why) { fail(why); });
      }) {
  const std::string ourselves = "<" + uri(account_.user, account_.domain) + ">";
  leg_ = stack_.new_leg(ourselves, ourselves);
}

void Registration::tick() {
  // sofia-sip's resolver knows neither /etc/hosts nor names in .local.
  if (!lookup_.valid()) lookup_ = net::start_look_up(account_.server, family_);
  if (lookup_.wait_for(1ms) != std::future_status::ready) {
    due_ = Clock::now() + 20ms;
    return;
  }
  // While the name server is down, the last addresses serve.
  std::string not_found;
  detail::guard([&] { addresses_ = lookup_.get(); }, [&](const char* why) { not_found = why; });
  if (addresses_.empty()) {
    fail(not_found);
    return;
  }
  repeats_ = 0;
  detail::guard([&] { send(""); }, [&](const char* why) { fail(why); });
}

bool Registration::is_registrar(const Endpoint& address) const {
  return std::ranges::find(addresses_, address.bytes(), &Endpoint::bytes) != addresses_.end();
}

Peer Registration::registrar() const {
  if (addresses_.empty()) throw std::runtime_error("cannot find " + account_.server.host);
  return {addresses_[failures_ % addresses_.size()], account_.tcp};
}

void Registration::send(const std::string& authorization) {
  due_ = Clock::time_point::max();
  contact_ = stack_.contact_for(registrar(), account_.user);
  const std::string headers = fmt::format("Contact: {}\r\nExpires: {}\r\nAllow: {}\r\n{}", contact_,
                                          lifetime_.count(), allowed_methods, authorization);
  request_ = stack_.send(leg_.get(),
                         {.method = sip_method_register, .peer = registrar(), .headers = headers},
                         &on_response_);
}

void Registration::take(const sip_t& response) {
  const int status = response.sip_status->st_status;
  if (status < 200) return;
  if (status < 300) {
    host_.online();
    backoff_.reset();
    due_ = Clock::now() + std::clamp<Duration>(granted(response) / 2, 500ms, account_.every);
    return;
  }
  const bool may_repeat = ++repeats_ <= most_repeats;
  if (status == 423 && response.sip_min_expires != nullptr && may_repeat) {
    lifetime_ =
        std::chrono::seconds(std::min(response.sip_min_expires->me_delta, longest_lifetime));
    send("");
    return;
  }
  const std::string authorization = credentials(account_, request_.get(), response);
  if (!authorization.empty() && may_repeat) {
    send(authorization);
  } else if (status == 401 || status == 403 || status == 407) {
    fail("it refuses the user name or the password: " + status_of(response));
    // A PBX bans an address that keeps giving a wrong password.
    due_ = Clock::now() + account_.every;
  } else {
    fail(status_of(response));
  }
}

// The response lists every phone of this extension.
Duration Registration::granted(const sip_t& response) const {
  std::string ours = contact_.substr(1, contact_.size() - 2);
  url_t url{};
  url_d(&url, ours.data());
  const sip_contact_t* contact = response.sip_contact;
  while (contact != nullptr && url_cmp(contact->m_url, &url) != 0) contact = contact->m_next;
  if (contact == nullptr) contact = response.sip_contact;
  const sip_time_t seconds =
      sip_contact_expires(contact, response.sip_expires, nullptr, lifetime_.count(), sip_now());
  return std::chrono::seconds(std::min(seconds, longest_lifetime));
}

void Registration::fail(const std::string& why) {
  host_.offline(fmt::format("cannot register with {}: {}", account_.server.host, why));
  ++failures_;
  due_ = Clock::now() + backoff_.next();
}

}  // namespace belfry::sip
