#pragma once

#include "kernels/elementwise/vector_loops.h"

namespace siskin {

/// The leading terms are worked out in doubles, so a power that a float can hold exactly is exact.
void apply_power(Block block, BlockOperand base, BlockOperand exponent);

}  // namespace siskin
