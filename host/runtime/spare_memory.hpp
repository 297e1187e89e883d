// Giving the system back what has been freed, which an idle site would otherwise keep.
#pragma once

#include <mimalloc.h>

namespace belfry {

// At the start. Before 2.1, mi_collect leaves out a heap that is still in use.
inline void keep_no_spare_memory() {
#if MI_MALLOC_VERSION < 210
  mi_option_set(mi_option_decommit_delay, 0);
#endif
}

// Of the blocks that this thread allocated.
inline void return_spare_memory() { mi_collect(true); }

}  // namespace belfry
