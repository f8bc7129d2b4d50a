#pragma once

#include <cstddef>

namespace siskin {

/// Makes the engine's one pool `threads` strong, the calling thread included. The host must have
/// `threads - 1` workers ready: a browser cannot start one while this thread blocks.
void resize_thread_pool(size_t threads);
size_t thread_pool_size();

/// Calls `body(context, thread)` once for each `thread` below `threads`, at the same time where the
/// pool allows, and rethrows the first error of any of them.
void run_on_threads(size_t threads, void (*body)(void* context, size_t thread), void* context);

}  // namespace siskin
