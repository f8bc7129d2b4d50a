#pragma once

#include "kernels/gemm/gemm.h"

namespace siskin::gemm {

/// With few columns most of a panel is padding, so vectors run along the depth instead.
inline bool dots_pay(size_t columns, size_t depth) { return columns <= 3 && depth >= 8; }

/// `xnnpack::indirect_gemm` for weights that are not packed, and whose `depth_stride` is 1.
void multiply_by_dots(size_t rows, const xnnpack::Pieces& a, const Weights& b, float* c,
                      size_t c_stride);

/// The same for rows that are `a_stride` apart.
void multiply_by_dots(size_t rows, const float* a, size_t a_stride, const Weights& b, float* c,
                      size_t c_stride);

}  // namespace siskin::gemm
