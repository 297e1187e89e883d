// A mail as it goes over the wire.
#pragma once

#include <string>

#include <belfry/value.hpp>

namespace belfry::email {

struct Mailbox {
  std::string name;
  std::string address;
};

// Takes "ann@example.org" or "Ann <ann@example.org>", and throws std::invalid_argument.
Mailbox parse_mailbox(const Value& written);

// Every line is short and plain, whatever the subject and text hold. Mails with the same
// `action_id` and recipient get the same Message-ID.
std::string compose(const Mailbox& from, const Mailbox& to, std::string_view subject,
                    std::string_view text, const std::string& action_id);

}  // namespace belfry::email
