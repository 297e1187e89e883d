// Debian builds mimalloc as C, and its `new` then aborts where it should throw.
#include <mimalloc.h>

#include <new>

void* operator new(size_t size) {
  void* block = mi_malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { mi_free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { mi_free(block); }
