#pragma once

#include "kernels/gemm/gemm.h"

namespace siskin::gemm {

/// What is done to the sums before they are stored, in this order.
struct Finish {
  /// Added. It lies as the result does, and may be null.
  const float* residual = nullptr;
  /// For each column, the factor of a negative sum. May be null.
  const float* slopes = nullptr;
  bool clamps = false;
  float low = 0;
  float high = 0;
};

/// Past this depth, what happens around the sums no longer counts.
inline bool is_shallow(size_t depth) { return depth > 0 && depth <= 256; }

/// `multiply` for a multiple of `kRows` rows.
void multiply_shallow(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b,
                      float* c, size_t c_stride, const Finish& finish);

}  // namespace siskin::gemm
