#include "kernels/gemm/unpacked.h"

#include <algorithm>

#include "kernels/gemm/dots.h"
#include "kernels/simd_memory.h"

namespace siskin::gemm {
namespace {

using namespace simd;

/// Adds `kCount` scaled lines of the weights to the results.
template <size_t kCount>
SISKIN_KERNEL void add_lines(const float* a, const float* lines, size_t stride, size_t columns,
                             float* c) {
  F32 factors[kCount];
#pragma unroll
  for (size_t k = 0; k < kCount; ++k) factors[k] = splat(a[k]);
  size_t n = 0;
  const auto add_vectors = [&]<size_t kVectors> {
    for (; n + kVectors * kLanes <= columns; n += kVectors * kLanes) {
      F32 sums[kVectors];
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) sums[i] = load(c + n + i * kLanes);
      const float* line = lines + n;
#pragma unroll
      for (size_t k = 0; k < kCount; ++k, line += stride) {
#pragma unroll
        for (size_t i = 0; i < kVectors; ++i)
          sums[i] = in_order(multiply_add(load(line + i * kLanes), factors[k], sums[i]));
      }
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) store(c + n + i * kLanes, sums[i]);
    }
  };
  add_vectors.template operator()<4>();
  add_vectors.template operator()<1>();
  for (; n < columns; ++n) {
    for (size_t k = 0; k < kCount; ++k) c[n] += a[k] * lines[k * stride + n];
  }
}

}  // namespace

void multiply_unpacked(const float* a, const Weights& b, float* c) {
  if (b.column_stride != 1) {
    // The columns lie as rows do, so the operands swap.
    multiply_by_dots(b.columns, b.data, b.column_stride, {a, b.depth, 1, 1, b.depth}, c, 1);
    for (size_t n = 0; b.bias && n < b.columns; ++n) c[n] += b.bias[n];
    return;
  }
  for (size_t n = 0; n < b.columns; ++n) c[n] = b.bias ? b.bias[n] : 0;
  // From the last line back: the weights have just been written, so their end is still in the
  // cache.
  for (size_t k = b.depth; k > 0;) {
    const size_t count = k >= 8 ? 8 : k >= 4 ? 4 : 1;
    k -= count;
    (count == 8   ? add_lines<8>
     : count == 4 ? add_lines<4>
                  : add_lines<1>)(a + k, b.data + k * b.depth_stride, b.depth_stride, b.columns, c);
  }
}

SISKIN_KERNEL void multiply_tiny(size_t rows, const float* a, const Weights& b, float* c) {
  for (; rows > 0; --rows, a += b.depth, c += b.columns) {
    for (size_t n = 0; n < b.columns; n += kLanes) {
      F32 sum = b.bias ? load(b.bias + n) : F32{};
      for (size_t k = 0; k < b.depth; ++k)
        sum = multiply_add(splat(a[k]), load(b.data + k * b.depth_stride + n), sum);
      store_up_to(c + n, sum, b.columns - n);
    }
  }
}

}  // namespace siskin::gemm
