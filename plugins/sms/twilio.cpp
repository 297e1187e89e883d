#include "sms/twilio.hpp"

#include <belfry/json.hpp>

#include "checks/check_with.hpp"
#include "sms/number.hpp"

namespace belfry::sms {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds longest_validity = 10h;

std::string messages_url(const Value& options) {
  const std::string account = url_encode(trim(options["account"].text()));
  return Url(options["url"], "http").beneath("2010-04-01/Accounts/" + account + "/Messages.json");
}

// The form field for a number, a messaging service or an alphanumeric sender id.
Value parse_sender(const Value& from) {
  const std::string_view text = trim(from.text());
  if (text.size() == 34 && text.starts_with("MG")) {
    return Value::object({{"MessagingServiceSid", text}});
  }
  const bool is_name =
      text.size() <= 11 && std::ranges::any_of(text, [](uint8_t it) { return std::isalpha(it); });
  return Value::object({{"From", is_name ? std::string(text) : parse_number(from)}});
}

}  // namespace

Twilio::Twilio(Host host, const Value& options)
    : host_(host),
      url_(messages_url(options)),
      access_(options),
      sender_(parse_sender(options["from"])),
      transfers_(host) {
  const Value& user = options["api_key"].is_text() ? options["api_key"] : options["account"];
  access_.set("username", trim(user.text()));
  access_.set("password", trim(options["token"].text()));
}

void Twilio::check(const Value& options, const Problems& problems) {
  check_with(
      [](const Value& twilio) {
        messages_url(twilio);
        parse_sender(twilio["from"]);
      },
      options, "twilio", problems);
}

void Twilio::send(const Attempt& attempt) {
  // Without a validity period, a text that is stuck in Twilio's queue goes out hours late.
  const auto validity =
      std::clamp(std::chrono::ceil<std::chrono::seconds>(attempt.expires_in), 1s, longest_validity);
  Value form = sender_;
  form.set("To", attempt.parameters["to"]);
  form.set("ValidityPeriod", validity.count());
  form.set("Body", attempt.parameters["text"]);
  transfers_.start(attempt.id, [this, body = form_encode(form)](Transfer& transfer) {
    transfer.begin(url_, access_);
    transfer.set_list(CURLOPT_HTTPHEADER, {"Accept: application/json", "Expect:"});
    transfer.set_body(body);
    return judge(transfer.perform());
  });
}

Answer Twilio::judge(const Reply& reply) const {
  const long status = reply.status;
  if (status < 200) return reply.broken();
  if (status < 300) return Answer::done();
  std::string why = "Twilio answered " + std::to_string(status);
  const Value error = host_.parse_json(reply.body).value;
  if (error["message"].is_text()) why += ": " + error["message"].string();
  if (error["code"].is_number()) why += " (error " + to_text(error["code"]) + ")";
  const bool hopeless = status / 100 == 4 && status != 408 && status != 429;
  return hopeless ? Answer::failed(why) : Answer::retry(why);
}

}  // namespace belfry::sms
