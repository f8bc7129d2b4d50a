#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace siskin {

/// Makes the engine's one pool `threads` strong, the calling thread included. The host must have
/// `threads - 1` workers ready: a browser cannot start one while this thread blocks.
void resize_thread_pool(size_t threads);
size_t thread_pool_size();

/// Calls `body(0)`, and meanwhile `body(thread)` on each other thread below `threads` that comes in
/// time, so any one call must be able to do all the work. Rethrows the first error of any of them.
void run_on_threads(size_t threads, FunctionRef<void(size_t thread)> body);

/// Keeps the pool's threads at hand while `lead` runs on this one. Its calls of `run_on_threads`
/// then never wait for a thread that the system has set aside between two of them.
void with_threads_at_hand(size_t threads, FunctionRef<void()> lead);

}  // namespace siskin
