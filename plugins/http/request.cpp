#include "http/request.hpp"

#include <map>

#include <belfry/json.hpp>

#include "checks/check_with.hpp"

namespace belfry::http {
namespace {

constexpr size_t longest_url = 8UL * 1024;
constexpr size_t longest_body = 1024UL * 1024;

// Whole lines, by name in lower case.
using Headers = std::map<std::string, std::string>;

Url parse_url(const Value& url) { return {url, "http"}; }

std::string parse_method(const Value& written) {
  for (const char* method : {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}) {
    if (ascii_lower(method) == ascii_lower(trim(written.text()))) return method;
  }
  throw std::invalid_argument("method must be GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS");
}

// Some servers decode a path, take \ for / or drop ";..." before they look for dot segments.
bool climbs(std::string_view path) {
  std::string decoded = url_decode(path);
  std::ranges::replace(decoded, '\\', '/');
  return std::ranges::any_of(split(decoded, '/'), [](std::string_view segment) {
    segment = segment.substr(0, segment.find(';'));
    return segment == "." || segment == "..";
  });
}

struct Target {
  std::string path;
  std::string query;
};

// The host has encoded what came from the event, so each / and ? here was typed in the pack.
Target parse_path(const Value& written) {
  std::string_view text = written.text();
  text.remove_prefix(std::min(text.find_first_not_of('/'), text.size()));
  const std::string_view path = text.substr(0, text.find('?'));
  if (path.find("://") != std::string_view::npos || climbs(path)) {
    throw std::invalid_argument("path must stay beneath the device's url");
  }
  constexpr std::string_view kept = "%/?!$&'()*+,;=:@";
  return {url_encode(path, kept),
          url_encode(text.substr(std::min(path.size() + 1, text.size())), kept)};
}

Headers parse_headers(const Value& table) {
  Headers headers;
  for (const auto& [name, value] : table.members()) {
    if (name.size() == 0 || url_encode(name.text(), "!#$%&'*+^`|") != name.text()) {
      throw std::invalid_argument(to_json(name) + " is not a header name");
    }
    if (value.is_null()) continue;
    const std::string text =
        percent_encode(trim(to_text(value)), [](uint8_t byte) { return byte < ' ' || byte > '~'; });
    // libcurl takes "Name;" for an empty header.
    headers[ascii_lower(name.text())] = name.string() + (text.empty() ? ";" : ": " + text);
  }
  return headers;
}

Headers parse_action_headers(const Value& table) {
  Headers headers = parse_headers(table);
  for (const std::string name : {"host", "content-length", "transfer-encoding"}) {
    if (headers.contains(name)) throw std::invalid_argument("an action cannot set " + name);
  }
  return headers;
}

struct Body {
  std::string type;
  std::string bytes;
};

std::optional<Body> body_of(const Value& given) {
  if (const Value* json = given.find("json")) return Body{"application/json", to_json(*json)};
  if (const Value* form = given.find("form")) {
    return Body{"application/x-www-form-urlencoded", form_encode(*form)};
  }
  if (const Value* text = given.find("text")) {
    return Body{"text/plain; charset=utf-8", text->string()};
  }
  return std::nullopt;
}

}  // namespace

Request::Request(const Value& options, const Attempt& attempt) : options_(options) {
  const Value& given = attempt.parameters;
  const Target target = parse_path(given["path"]);
  url_ =
      parse_url(options["url"]).beneath(target.path, {target.query, form_encode(given["query"])});
  if (url_.size() > longest_url) throw std::invalid_argument("the URL is over 8 KiB");

  const auto body = body_of(given);
  if (body && body->bytes.size() > longest_body) {
    throw std::invalid_argument("the body is over 1 MiB");
  }
  method_ = given["method"].is_text() ? parse_method(given["method"]) : body ? "POST" : "GET";
  // Many servers refuse a POST that has no Content-Length.
  if (body || method_.starts_with('P')) body_ = body ? body->bytes : "";

  // The first of a name stays. A bare "Name:" removes one of libcurl's own.
  Headers headers = parse_action_headers(given["headers"]);
  headers.merge(parse_headers(options["headers"]));
  headers.emplace("idempotency-key", "Idempotency-Key: " + attempt.action_id);
  headers.emplace("content-type", body ? "Content-Type: " + body->type : "Content-Type:");
  headers.emplace("expect", "Expect:");
  for (auto& [name, line] : headers) headers_.push_back(std::move(line));
}

void Request::check_options(const Value& options, const Problems& problems) {
  check_with(parse_url, options, "url", problems);
  check_with(parse_headers, options, "headers", problems);
}

void Request::check(const Value& parameters, const Problems& problems) {
  check_with(parse_method, parameters, "method", problems);
  check_with(parse_path, parameters, "path", problems);
  check_with(parse_action_headers, parameters, "headers", problems);
  const auto given = [&](const char* name) { return parameters.find(name) != nullptr; };
  if (std::ranges::count_if(std::array{"json", "form", "text"}, given) > 1) {
    problems.add({}, "a request has one body: json, form or text");
  }
}

Answer Request::send(Transfer& transfer) const {
  transfer.begin(url_, options_);
  if (body_) transfer.set_body(*body_);
  if (method_ == "HEAD") transfer.set(CURLOPT_NOBODY, 1L);
  if (options_["auth"] == "digest") transfer.set(CURLOPT_HTTPAUTH, CURLAUTH_DIGEST);
  transfer.set(CURLOPT_CUSTOMREQUEST, method_.c_str());
  transfer.set_list(CURLOPT_HTTPHEADER, headers_);
  const Reply reply = transfer.perform();
  // The status settles it, whatever becomes of the reply's body.
  if (reply.status < 200) return reply.broken();
  if (reply.status < 300) return Answer::done();
  return Answer::retry("the server answered " + std::to_string(reply.status));
}

}  // namespace belfry::http
