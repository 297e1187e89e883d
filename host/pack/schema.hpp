#pragma once

#include "language/declarations.hpp"

namespace belfry {

// A JSON Schema (draft 7) for one file of a pack that may use the catalog's plugins. It accepts
// every sound file, and finds what one file's shape can show: unknown keys, types and choices.
Value pack_schema(Catalog& catalog);

}  // namespace belfry
