#pragma once

#include <algorithm>

#include "kernels/gemm/gemm.h"

namespace siskin::gemm {

/// One row by weights as they lie, in either order. Packing would take longer than the product.
void multiply_unpacked(const float* a, const Weights& b, float* c);

/// Whether a product is so small, and its weights so laid out, that `multiply_tiny` is the fastest.
inline bool is_tiny(size_t rows, const Weights& b) {
  return b.column_stride == 1 && std::max({rows, b.depth, b.columns}) < kColumns;
}
void multiply_tiny(size_t rows, const float* a, const Weights& b, float* c);

}  // namespace siskin::gemm
