#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/simd.h"

// The register tile of the products of our own. It has XNNPACK's shape and reads the same panels.

namespace siskin::gemm {

/// Starts from a panel's bias and adds every step of the depth, calling `each_step` on the way.
template <size_t kHeight, size_t kVectors, class EachStep>
SISKIN_INLINE void accumulate(simd::F32 (&sums)[kHeight][kVectors], const float* a, size_t a_stride,
                              Panels b, EachStep each_step) {
  using namespace simd;
  const float* w = b.data;
#pragma unroll
  for (auto& row : sums) {
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) row[i] = load(w + i * kLanes);
  }
  const float* const end = a + b.depth;
  do {
    w += kColumns;
    F32 weights[kVectors];
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) weights[i] = load(w + i * kLanes);
    each_step();
    const float* from = a;
#pragma unroll
    for (auto& row : sums) {
      const F32 x = splat(*from);
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) row[i] = in_order(multiply_add(x, weights[i], row[i]));
      from += a_stride;
    }
  } while (++a != end);
}

}  // namespace siskin::gemm
