#pragma once

#include <belfry/plugin.h>

namespace belfry {

// A copy of a plugin's descriptor in which every struct has this host's size, so that the rest of
// the host may read any member. What an older plugin's structs lack is zero. The copy lasts as long
// as the process. Throws std::runtime_error, with the cause, if the host cannot use the plugin.
const belfry_plugin& adopt(const belfry_plugin* plugin);

}  // namespace belfry
