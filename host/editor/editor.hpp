#pragma once

#include <belfry/value.hpp>

namespace belfry {

// Gives the reply to the control socket's `rules`, `forms`, `file`, `preview`, `save` or `undo`.
// The site adds its `state_folder`, the sources of its `pack`, and for `rules` its `runs` and
// `marks`. Throws std::runtime_error.
Value work_on_pack(const Value& request);

}  // namespace belfry
