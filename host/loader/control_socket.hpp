// The Unix socket in a state folder, through which commands and plugins reach a running site.
#pragma once

#include <optional>
#include <string>

#include <belfry/descriptor.hpp>

namespace belfry {

// Only the owner and the group may use it. Throws std::system_error.
Descriptor listen_in(const std::string& folder);

// Nothing if no belfry runs there. Throws std::system_error if one does but cannot be reached.
std::optional<Descriptor> connect_to_site(const std::string& folder);

}  // namespace belfry
