#pragma once

#include <cstddef>

#include "graph/ops/quantized.h"

// Runs of 8-bit integers that share their parameters.

namespace siskin::quantized {

void dequantize_run(DType dtype, int zero_point, float scale, const std::byte* from, float* to,
                    size_t count);

}  // namespace siskin::quantized
