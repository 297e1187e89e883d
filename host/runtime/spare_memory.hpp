// Giving the system back what has been freed, which an idle site would otherwise keep.
#pragma once

#include <mimalloc.h>

namespace belfry {

// Of the blocks that this thread allocated.
inline void return_spare_memory() { mi_collect(true); }

// Before 2.1, mi_collect leaves out a heap that is still in use, whose pages then go only as more
// are freed. This has them go at once, which is too slow for a flood.
inline void be_thrifty([[maybe_unused]] bool thrifty) {
#if MI_MALLOC_VERSION < 210
  static const long usual_delay = mi_option_get(mi_option_decommit_delay);
  mi_option_set(mi_option_decommit_delay, thrifty ? 0 : usual_delay);
#endif
}

}  // namespace belfry
