#include "email/message.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <stdexcept>

#include <belfry/json.hpp>

namespace belfry::email {
namespace {

constexpr size_t longest_mailbox = 254;
constexpr size_t longest_line = 76;

bool is_control(uint8_t byte) { return byte < ' ' || byte == 0x7F; }

bool is_address_part(std::string_view part) {
  return !part.empty() && part.find_first_of(" \"(),:;<>@[\\]") == std::string_view::npos;
}

std::string escaped(char byte) { return fmt::format("={:02X}", static_cast<uint8_t>(byte)); }

// RFC 2047. A word holds whole characters, and fits on a line behind the header's name.
std::string encoded_words(std::string_view text) {
  std::string words;
  while (!text.empty()) {
    std::string word;
    while (!text.empty() && word.size() < 44) {
      const auto character = text.substr(0, std::max<size_t>(utf8_character_size(text), 1));
      for (const char byte : character) {
        const bool plain = character.size() == 1 && std::isalnum(static_cast<uint8_t>(byte)) != 0;
        word += plain ? std::string{byte} : byte == ' ' ? "_" : escaped(byte);
      }
      text.remove_prefix(character.size());
    }
    words += fmt::format("{}=?utf-8?Q?{}?=", words.empty() ? "" : "\r\n ", word);
  }
  return words;
}

bool is_plain(std::string_view text) {
  return text.size() <= 68 && text.find("=?") == std::string_view::npos &&
         std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; });
}

std::string subject_header(std::string_view subject) {
  std::string line(trim(subject));
  std::ranges::replace_if(line, is_control, ' ');
  return is_plain(line) ? line : encoded_words(line);
}

std::string mailbox_header(const Mailbox& mailbox) {
  const auto& [name, address] = mailbox;
  if (name.empty()) return address;
  const bool quotable = is_plain(name) && name.find_first_of("\"\\") == std::string::npos;
  return (quotable ? '"' + name + '"' : encoded_words(name)) + " <" + address + '>';
}

std::string quoted_printable(std::string_view text) {
  std::string body;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    size_t line_start = body.size();
    for (const char& byte : line) {
      const bool plain = byte == ' ' ? &byte != &line.back() : byte > ' ' && byte <= '~';
      const std::string piece = plain && byte != '=' ? std::string{byte} : escaped(byte);
      if (body.size() - line_start + piece.size() >= longest_line) {
        body += "=\r\n";
        line_start = body.size();
      }
      body += piece;
    }
    body += "\r\n";
  }
  return body;
}

}  // namespace

Mailbox parse_mailbox(const Value& written) {
  const std::string_view whole = trim(written.text());
  std::string_view name;
  std::string_view address = whole;
  if (const size_t open = whole.find('<'); open < whole.size() && whole.ends_with('>')) {
    name = trim(whole.substr(0, open));
    address = whole.substr(open + 1, whole.size() - open - 2);
  }
  if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"')) {
    name = name.substr(1, name.size() - 2);
  } else if (name.find('@') != std::string_view::npos) {
    address = whole;  // several addresses in one text, and not a name
  }
  const auto parts = split(address, '@');
  if (whole.size() > longest_mailbox || std::ranges::any_of(whole, is_control) ||
      parts.size() != 2 || !std::ranges::all_of(parts, is_address_part)) {
    throw std::invalid_argument(to_json(written) + " is not one email address");
  }
  return {std::string(name), std::string(address)};
}

std::string compose(const Mailbox& from, const Mailbox& to, std::string_view subject,
                    std::string_view text, const std::string& action_id) {
  return fmt::format(
      "Date: {:%a, %d %b %Y %H:%M:%S} +0000\r\n"
      "From: {}\r\n"
      "To: {}\r\n"
      "Subject: {}\r\n"
      "Message-ID: <belfry.{:x}.{:x}{}>\r\n"
      "Auto-Submitted: auto-generated\r\n"
      "MIME-Version: 1.0\r\n"
      "Content-Type: text/plain; charset=utf-8\r\n"
      "Content-Transfer-Encoding: quoted-printable\r\n"
      "\r\n{}",
      fmt::gmtime(std::time(nullptr)), mailbox_header(from), mailbox_header(to),
      subject_header(subject), std::hash<std::string>()(action_id),
      std::hash<std::string>()(to.address + action_id), from.address.substr(from.address.find('@')),
      quoted_printable(text));
}

}  // namespace belfry::email
