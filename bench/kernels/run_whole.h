#pragma once

#include "kernels/kernel.h"

namespace siskin {

/// Runs every phase on this thread, with scratch memory of its own.
inline void run_whole(const Task& task, std::span<std::byte* const> inputs,
                      std::span<std::byte* const> outputs) {
  const Buffer shared(task.shared_bytes);
  const Buffer local(task.local_bytes);
  const Frame frame{inputs.data(), outputs.data(), shared.data(), local.data()};
  for (const Phase& phase : task.phases) phase.body(frame, 0, phase.items);
}

}  // namespace siskin
