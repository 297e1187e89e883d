// A page as TAP blocks. The parsers throw std::invalid_argument.
#pragma once

#include <string>
#include <vector>

#include <belfry/value.hpp>

namespace belfry::tap {

std::string pager_id(const Value& written);
// Printable ASCII, which is all that a pager shows and that TAP carries safely.
std::string pager_text(const Value& written);

// Each is ready to send, with its checksum.
std::vector<std::string> blocks_of(const std::string& id, const std::string& text);

}  // namespace belfry::tap
