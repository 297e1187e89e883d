#pragma once

#include <string>
#include <string_view>

namespace belfry {

// The Debian package whose plugin has this type. Empty if none has, or belfry is from no package.
std::string package_with(std::string_view type);

}  // namespace belfry
