#pragma once

#include <map>

#include "web/message.hpp"

namespace belfry::console {

// The files of the pages, by their path.
std::map<std::string_view, web::Response> load_assets();

}  // namespace belfry::console
