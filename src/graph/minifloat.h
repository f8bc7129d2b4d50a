#pragma once

#include <cstdint>

#include "graph/dtype.h"

namespace siskin {

/// Conversions for the floats that are narrower than float32.
double decode_minifloat(DType dtype, uint32_t bits);
uint32_t encode_minifloat(DType dtype, double value, bool saturate);

}  // namespace siskin
