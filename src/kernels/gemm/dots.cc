#include "kernels/gemm/dots.h"

#include <algorithm>

#include "kernels/simd_memory.h"

namespace siskin::gemm {
namespace {

using namespace simd;

/// All rows by one column. `a.depth` is at least a vector.
template <size_t kHeight>
SISKIN_KERNEL void multiply_column(size_t rows, const xnnpack::Pieces& a, const float* weights,
                                   float bias, float* c, size_t c_stride) {
  F32 sums[kHeight] = {};
  const size_t depth = a.depth;
  const size_t whole = depth / kLanes * kLanes;
  for (size_t tap = 0; tap < a.taps; ++tap, weights += depth) {
    const float* pieces[kHeight];
#pragma unroll
    for (size_t i = 0; i < kHeight; ++i) {
      const float* piece = a.pointers[tap * kHeight + i];
      pieces[i] = piece == a.zeros ? piece : piece + a.offset;
    }
    for (size_t k = 0; k < whole; k += kLanes) {
      const F32 w = load(weights + k);
#pragma unroll
      for (size_t i = 0; i < kHeight; ++i)
        sums[i] = in_order(multiply_add(load(pieces[i] + k), w, sums[i]));
    }
    if (whole == depth) continue;
    // The last vector ends with the piece; its lanes that are done already are left out.
    const F32 w = load(weights + depth - kLanes);
#pragma unroll
    for (size_t i = 0; i < kHeight; ++i) {
      sums[i] += keep_first(F32{}, whole + kLanes - depth, load(pieces[i] + depth - kLanes) * w);
    }
  }
#pragma unroll
  for (size_t i = 0; i < kHeight; ++i) {
    if (i < rows) c[i * c_stride] = sum_of_lanes(sums[i]) + bias;
  }
}

}  // namespace

void multiply_by_dots(size_t rows, const xnnpack::Pieces& a, const Weights& b, float* c,
                      size_t c_stride) {
  const size_t height = xnnpack::tile_rows(rows);
  const auto kernel = height == kRows ? multiply_column<kRows>
                      : height == 1   ? multiply_column<1>
                                      : multiply_column<4>;
  for (size_t n = 0; n < b.columns; ++n)
    kernel(rows, a, b.data + n * b.column_stride, b.bias ? b.bias[n] : 0, c + n, c_stride);
}

void multiply_by_dots(size_t rows, const float* a, size_t a_stride, const Weights& b, float* c,
                      size_t c_stride) {
  for (size_t done = 0; done < rows; done += kRows) {
    const float* pointers[kRows];
    for (size_t i = 0; i < kRows; ++i) pointers[i] = a + std::min(done + i, rows - 1) * a_stride;
    multiply_by_dots(std::min(kRows, rows - done), {pointers, 1, b.depth, 0, nullptr}, b,
                     c + done * c_stride, c_stride);
  }
}

}  // namespace siskin::gemm
