// Lets tests and benchmarks see leaks, and make any allocation fail, in the engines that ship.
#include <emscripten/bind.h>
#include <emscripten/heap.h>
#include <malloc.h>

#include <cstdlib>
#include <utility>

namespace {

size_t to_grant = 0;
size_t to_refuse = 0;

bool refuses() {
  if (to_refuse == 0) return false;
  if (to_grant > 0) {
    --to_grant;
    return false;
  }
  --to_refuse;
  return true;
}

/// Refuses `count` allocations after the next `after`, and gives how many refusals were still due.
size_t refuse_allocations(size_t after, size_t count) {
  to_grant = after;
  return std::exchange(to_refuse, count);
}

size_t allocated_bytes() { return mallinfo().uordblks; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" void* malloc(size_t size) {
  return refuses() ? nullptr : emscripten_builtin_malloc(size);
}

extern "C" void* aligned_alloc(size_t alignment, size_t size) {
  return refuses() ? nullptr : emscripten_builtin_memalign(alignment, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

EMSCRIPTEN_BINDINGS(heap) {
  emscripten::function("refuseAllocations", refuse_allocations);
  emscripten::function("allocatedBytes", allocated_bytes);
}
