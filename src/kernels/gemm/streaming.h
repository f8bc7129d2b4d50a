#pragma once

#include "kernels/gemm/gemm.h"

namespace siskin::gemm {

/// `multiply` for few rows and weights that come from main memory. While it works on one panel it
/// reads ahead into the next, which ends at `end` at the latest.
void multiply_streaming(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b,
                        const float* end, float* c, size_t c_stride);

/// Whether that is the faster way for a product of this size.
inline bool streaming_pays(size_t rows, size_t columns, size_t depth) {
  return rows > kRows && rows <= 16 * kRows && depth >= 128 &&
         uint64_t{depth} * columns >= 64 * 1024;
}

}  // namespace siskin::gemm
