#pragma once

#include <string_view>
#include <vector>

#include "audio/sound.hpp"

namespace belfry::audio {

std::vector<const char*> tone_names();
// Throws for a name that is not among them.
Sound tone(std::string_view name);

}  // namespace belfry::audio
