// Phone numbers.
#pragma once

#include <string>

#include <belfry/value.hpp>

namespace belfry::sms {

// "+1 (555) 010-0123" gives "+15550100123". Throws std::invalid_argument.
std::string parse_number(const Value& written);

// Whether two parsed numbers are one phone, though one of them may lack its country code.
bool same_phone(std::string_view left, std::string_view right);

}  // namespace belfry::sms
