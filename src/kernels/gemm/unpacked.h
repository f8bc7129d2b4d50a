#pragma once

#include "kernels/gemm/gemm.h"

namespace siskin::gemm {

/// One row by weights as they lie, in either order. Packing would take longer than the product.
void multiply_unpacked(const float* a, const Weights& b, float* c);

}  // namespace siskin::gemm
