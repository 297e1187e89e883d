// Changes to a TOML text that leave the rest of it as it is.
#pragma once

#include <belfry/value.hpp>

#include "editor/outline.hpp"

namespace belfry {

// Makes what is at `path`, which is `old`, equal to `wanted`. Only what differs is rewritten, and
// no comment is lost. Throws SyntaxError.
void patch(std::string& text, const Path& path, const Value& old, const Value& wanted);

// A table under its [[heading]], in whole lines. Throws SyntaxError.
std::string as_section(const Path& list, const Value& table);

}  // namespace belfry
