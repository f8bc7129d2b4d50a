#pragma once

#include <vector>

#include "kernels/kernel.h"

namespace siskin {

/// Adds the phases that reduce operand 0 over the marked axes into the result.
void add_reduction(TaskBuilder& b, ReduceKind kind, const std::vector<bool>& reduced);

}  // namespace siskin
