#pragma once

namespace belfry {

// From now on this thread, and each process that it starts, is refused the network, the control of
// devices and any change to a file. This guards against accidents, not against a hostile plugin.
// Throws std::system_error.
void confine_this_thread();

}  // namespace belfry
