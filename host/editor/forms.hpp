#pragma once

#include "editor/draft.hpp"

namespace belfry {

// The control socket's `forms`.
Value forms_for(const Draft& draft);

}  // namespace belfry
