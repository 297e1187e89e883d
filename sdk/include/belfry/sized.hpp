#pragma once

#include <stdexcept>

namespace belfry::detail {

// An older host's structs are shorter than these headers say, and must not be read past their end.
inline void need_whole(const auto*... given) {
  if (((given != nullptr && given->size < sizeof *given) || ...)) {
    throw std::runtime_error("this plugin needs a newer belfry");
  }
}

}  // namespace belfry::detail
