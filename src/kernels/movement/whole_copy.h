#pragma once

#include "kernels/kernel.h"

namespace siskin {

/// Adds a phase that fills the result with operand 0's bytes, unless it has taken over their
/// memory.
void copy_unless_in_place(TaskBuilder& b);

}  // namespace siskin
