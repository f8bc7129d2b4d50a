#include <emscripten/bind.h>
#include <emscripten/emscripten.h>
#include <emscripten/threading.h>

#include <cerrno>
#include <cmath>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "errors.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" int __real_emscripten_futex_wait(volatile void* address, uint32_t value, double ms);

/// Emscripten notices a thread that has trapped only when a wait begins, and never one that was
/// killed. So the engine waits in parts, and gives up after 30 s of them as it does on a trap.
extern "C" int __wrap_emscripten_futex_wait(volatile void* address, uint32_t value, double ms) {
  if (!std::isinf(ms) || !emscripten_is_main_runtime_thread()) {
    return __real_emscripten_futex_wait(address, value, ms);
  }
  for (int part = 0; part < 300; ++part) {
    const int result = __real_emscripten_futex_wait(address, value, 100);
    if (result != -ETIMEDOUT) return result;
  }
  emscripten_exit_with_live_runtime();
}

/// Below 0.1 ms Emscripten's own sleep spins, which neither frees the core nor notices a crash.
extern "C" void __wrap_emscripten_thread_sleep(double ms) {
  uint32_t never_woken = 0;
  __real_emscripten_futex_wait(&never_woken, 0, ms);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace siskin::bindings {
namespace {

double resize_pool(size_t threads) {
  return guarded([&] {
    // Neither Emscripten's pthread_create nor pthreadpool survives a stack that cannot be
    // allocated, so this asks for the room first, and lets go of it at once.
    constexpr uint64_t kBytesPerThread = uint64_t{256 + 16} * 1024;
    static_cast<void>(Buffer(threads * kBytesPerThread));
    resize_thread_pool(threads);
    return 0;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(threads) { emscripten::function("resizeThreadPool", resize_pool); }

}  // namespace siskin::bindings
