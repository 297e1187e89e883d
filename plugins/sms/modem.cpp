#include "sms/modem.hpp"

#include <map>

#include <belfry/json.hpp>

#include "checks/check_with.hpp"
#include "sms/number.hpp"

namespace belfry::sms {
namespace {

using namespace std::chrono_literals;

// Finds a modem that has died quietly, and texts that it did not announce.
constexpr auto look_period = 30s;
constexpr size_t most_unfinished = 1000;

std::string parse_pin(const Value& pin) {
  std::string digits(trim(pin.text()));
  if (digits.size() < 4 || digits.size() > 8 ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    throw std::invalid_argument("pin must be 4 to 8 digits");
  }
  return digits;
}

void set_up_texts(AtChannel& modem) {
  if (const AtReply reply = modem.ask("AT+CMGF=0"); !reply.ok()) {
    throw std::runtime_error("the modem refused PDU mode: " + reply.result);
  }
  // Modems start out reading from one memory and receiving into another.
  if (!modem.ask(R"(AT+CPMS="SM","SM","SM")").ok()) modem.ask(R"(AT+CPMS="ME","ME","ME")");
  if (!modem.ask("AT+CNMI=2,1,0,0,0").ok()) modem.ask("AT+CNMI=1,1,0,0,0");
}

// Each generation of network has its own question. A modem that knows none is trusted.
void require_network(AtChannel& modem) {
  constexpr std::array registered{1U, 5U, 6U, 7U, 9U, 10U};
  bool unregistered = false;
  for (const std::string name : {"+CREG", "+CEREG", "+C5GREG"}) {
    for (const std::string& answer : modem.ask("AT" + name + '?').after(name + ':')) {
      const auto state = field(answer, 1);
      if (state && std::ranges::count(registered, *state) > 0) return;
      unregistered = unregistered || state.has_value();
    }
  }
  if (unregistered) throw std::runtime_error("the modem has no network");
}

Answer judge_refusal(const AtReply& reply) {
  // An unassigned number, an unknown subscriber, and a PDU that the modem finds invalid.
  constexpr std::array hopeless{1U, 28U, 304U};
  constexpr std::string_view prefix = "+CMS ERROR:";
  const std::string why = "the modem answered " + reply.result;
  const auto code =
      reply.result.starts_with(prefix) ? field(reply.result.substr(prefix.size()), 0) : 0;
  return std::ranges::count(hopeless, code) > 0 ? Answer::failed(why) : Answer::retry(why);
}

}  // namespace

Modem::Modem(Host host, const Value& options)
    : host_(host),
      pin_(options["pin"].is_null() ? "" : parse_pin(options["pin"])),
      inbox_(host, options),
      link_(host, Port(options, "modem"),
            [this](Link& link, Line& line) -> std::chrono::milliseconds { converse(link, line); }) {
}

void Modem::check(const Value& options, const Problems& problems) {
  Port::check(options, "modem", problems);
  check_with(parse_pin, options, "pin", problems);
  check_with(parse_number, options, "allow", problems);
}

void Modem::stored(uint64_t receipt) {
  inbox_.stored(receipt);
  may_delete_ = true;
  link_.wake().raise();
}

void Modem::converse(Link& link, Line& line) {
  AtChannel modem(line);
  modem.get_attention();
  modem.ask("ATE0");
  modem.ask("AT+CMEE=1");
  unlock_sim(modem);
  set_up_texts(modem);
  require_network(modem);
  link.ready();
  collect_texts(modem, {});

  for (auto next_look = Clock::now() + look_period;;) {
    modem.listen(next_look, link.wake());
    bool look = Clock::now() >= next_look;
    if (const auto attempt = link.take()) {
      const Answer answer = send_text(modem, link, *attempt);
      link.finish(answer);
      look = look || answer.outcome != BELFRY_DONE;
    }
    News news = modem.take_news();
    if (may_delete_.exchange(false) || news.any || look) collect_texts(modem, std::move(news.pdus));
    if (look) {
      require_network(modem);
      next_look = Clock::now() + look_period;
    }
  }
}

// A retry goes on after the last part that was accepted. From the top, a text that is longer than
// its timeout would never end, and its first parts would be sent at every retry.
Answer Modem::send_text(AtChannel& modem, Link& link, const Attempt& attempt) {
  // The same for each attempt, so that the phone joins their parts.
  const auto reference = static_cast<uint8_t>(std::hash<std::string>()(attempt.action_id));
  const Value& given = attempt.parameters;
  const auto pdus =
      encode_text(given["to"].text(), given["text"].text(), attempt.expires_in, reference);
  const std::string text = attempt.action_id + ' ' + given["to"].string();
  auto progress = std::ranges::find(unfinished_, text, &Progress::text);
  if (progress == unfinished_.end()) {
    if (unfinished_.size() >= most_unfinished) unfinished_.pop_front();
    progress = unfinished_.insert(unfinished_.end(), {text});
  }
  for (size_t& sent = progress->parts_sent; sent < pdus.size(); ++sent) {
    auto reply = modem.offer(pdus[sent]);
    if (!reply) {
      link.commit();
      reply = modem.submit(pdus[sent]);
    }
    if (reply->ok()) continue;
    const Answer refusal = judge_refusal(*reply);
    return sent == 0 ? refusal : Answer::unknown(refusal.reason);
  }
  unfinished_.erase(progress);
  return Answer::done();
}

// Three wrong PINs lock a SIM, so one that is refused is not tried again.
void Modem::unlock_sim(AtChannel& modem) {
  const AtReply reply = modem.ask("AT+CPIN?");
  if (reply.result.starts_with("+CME")) {
    throw std::runtime_error("the SIM is missing or not ready: " + reply.result);
  }
  const auto states = reply.after("+CPIN:");
  if (states.empty() || states.back() == "READY") return;
  if (states.back() != "SIM PIN") throw std::runtime_error("the SIM is locked: " + states.back());
  if (pin_.empty()) throw std::runtime_error("the SIM needs a pin");
  if (std::exchange(pin_refused_, true) || !modem.ask("AT+CPIN=\"" + pin_ + '"').ok()) {
    throw std::runtime_error("the SIM refused the pin");
  }
  pin_refused_ = false;
}

// Places are read anew each time, so a text is never deleted by a number that has been reused.
void Modem::collect_texts(AtChannel& modem, std::vector<std::string> pdus) {
  const AtReply listing = modem.ask("AT+CMGL=4");
  std::multimap<std::string, unsigned> places;
  for (const auto& [pdu, place] : listing.listed_texts()) {
    places.emplace(pdu, place);
    pdus.push_back(pdu);
  }
  inbox_.take(pdus);

  // Some modems list an empty memory as an invalid index.
  const bool listed = listing.ok() || listing.result == "+CMS ERROR: 321";
  std::string trouble = listed ? "" : "cannot list received texts: " + listing.result;
  inbox_.sweep([&](const std::string& pdu) {
    bool gone = listed;
    for (auto [it, end] = places.equal_range(pdu); it != end; ++it) {
      const AtReply reply = modem.ask("AT+CMGD=" + std::to_string(it->second));
      if (!reply.ok()) trouble = "cannot delete a received text: " + reply.result;
      gone = gone && reply.ok();
    }
    return gone;
  });
  host_.trouble("inbox", trouble);
}

}  // namespace belfry::sms
