#include "http/incoming.hpp"

#include <belfry/text.hpp>

#include "transfer/url.hpp"

namespace belfry::http {
namespace {

using web::is_secret, web::Refusal;

constexpr size_t longest_signal = 512;
constexpr ptrdiff_t most_form_fields = 1000;

std::string signal_of(std::string_view path) {
  std::string signal;
  for (const std::string_view segment : split(path, '/')) {
    if (segment.empty()) continue;
    if (!signal.empty()) signal += '/';
    signal += as_segment(url_decode(segment));
  }
  if (signal.empty() || !path.starts_with('/')) throw Refusal(404, "the path names no signal");
  if (signal.size() > longest_signal) throw Refusal(414, "the path is over 512 bytes");
  if (!is_utf8(signal)) throw Refusal(400, "the path is not UTF-8");
  return signal;
}

Value read_form(std::string_view form) {
  if (std::ranges::count(form, '&') >= most_form_fields) throw Refusal(413, "over 1,000 fields");
  if (!is_utf8(url_decode(form))) throw Refusal(400, "a field is not UTF-8");
  return form_decode(form);
}

// JSON comes first whatever the type says, as `curl -d` calls everything a form.
Value read_body(const Host& host, const std::string& type, std::string_view body) {
  if (!is_utf8(body)) throw Refusal(400, "the body is not UTF-8");
  const ParsedJson json = host.parse_json(body);
  if (json.error == nullptr) return json.value;
  if (type.find("json") != std::string::npos) {
    throw Refusal(400, std::string("the body is not JSON: ") + json.error);
  }
  const bool is_form =
      type.starts_with("application/x-www-form-urlencoded") && body.find('=') < body.size();
  return is_form ? read_form(body) : Value(body);
}

}  // namespace

Incoming::Incoming(const web::Head& head, std::string_view token)
    : content_type_(ascii_lower(head.header("content-type"))) {
  const std::string_view query = head.query();
  // A token that is pasted into a URL keeps its plus signs.
  const auto offers_token = [&](std::string_view pair) {
    return pair.starts_with("token=") && is_secret(url_decode(pair.substr(6)), token);
  };
  if (!is_secret(head.bearer(), token) && std::ranges::none_of(split(query, '&'), offers_token)) {
    throw Refusal(401, "the token is missing or wrong", {{"WWW-Authenticate", "Bearer"}});
  }
  if (head.method != "GET" && head.method != "POST" && head.method != "PUT") {
    throw Refusal(405, "use GET, POST or PUT", {{"Allow", "GET, POST, PUT"}});
  }
  signal_ = signal_of(head.path());
  const Value form = read_form(query);
  for (const auto& [name, value] : form.members()) {
    if (name != "token") query_.add(name, value);
  }
}

Value Incoming::fields(const Host& host, std::string_view body) const {
  if (trim(body).empty()) return query_;
  const Value content = read_body(host, content_type_, trim(body));
  Value fields = content.is_object() ? content : Value::object({{"value", content}});
  for (const auto& [name, value] : query_.members()) {
    if (fields.find(name.text()) == nullptr) fields.add(name, value);
  }
  return fields;
}

}  // namespace belfry::http
