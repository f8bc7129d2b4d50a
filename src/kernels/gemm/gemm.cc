#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "kernels/simd.h"

namespace siskin::gemm {
namespace {

using simd::F32;
using simd::kLanes;

void pack_panel(const Weights& weights, size_t first, float* to) {
  const size_t columns = std::min(kColumns, weights.columns - first);
  for (size_t n = 0; n < kColumns; ++n)
    to[n] = weights.bias && n < columns ? weights.bias[first + n] : 0;
  to += kColumns;
  const float* from = weights.data + first * weights.column_stride;
  size_t k = 0;
  if (columns == kColumns && weights.column_stride == 1) {
    for (; k < weights.depth; ++k, from += weights.depth_stride, to += kColumns) {
      simd::store(to, simd::load(from));
      simd::store(to + kLanes, simd::load(from + kLanes));
    }
  } else if (columns == kColumns && weights.depth_stride == 1) {
    const size_t stride = weights.column_stride;
    for (; k + kLanes <= weights.depth; k += kLanes, from += kLanes, to += kLanes * kColumns) {
      simd::transpose_4x4(from, stride, to, kColumns);
      simd::transpose_4x4(from + kLanes * stride, stride, to + kLanes, kColumns);
    }
  }
  for (; k < weights.depth; ++k, from += weights.depth_stride, to += kColumns) {
    for (size_t n = 0; n < kColumns; ++n) to[n] = n < columns ? from[n * weights.column_stride] : 0;
  }
}

/// One row by four panels, or two by two. XNNPACK's 1x8 tile has two sums, each waiting on itself;
/// eight keep the multipliers busy (bench/kernels has the comparison).
template <size_t kHeight>
SISKIN_KERNEL void multiply_wide(const float* a, size_t a_stride, Panels b, float* c,
                                 size_t c_stride) {
  constexpr size_t kSums = 8;
  const size_t panel = (b.depth + 1) * kColumns;
  const float* w = b.data;
  const auto weights = [&](size_t i) { return simd::load(w + i / 2 * panel + i % 2 * kLanes); };
  F32 sums[kSums];
#pragma unroll
  for (size_t i = 0; i < kSums; ++i) sums[i] = weights(i / kHeight);
  for (const float* end = a + b.depth; a != end; ++a) {
    w += kColumns;
#pragma unroll
    for (size_t i = 0; i < kSums; ++i) {
      sums[i] =
          simd::multiply_add(simd::splat(a[i % kHeight * a_stride]), weights(i / kHeight), sums[i]);
    }
  }
#pragma unroll
  for (size_t i = 0; i < kSums; ++i)
    simd::store(c + i % kHeight * c_stride + i / kHeight * kLanes, sums[i]);
}

}  // namespace

void pack(const Weights& weights, float* packed, size_t first_panel, size_t end_panel) {
  for (size_t panel = first_panel; panel < end_panel; ++panel) {
    pack_panel(weights, panel * kColumns, packed + panel * kColumns * (weights.depth + 1));
  }
}

void pack(const Weights& weights, float* packed) {
  pack(weights, packed, 0, divide_up(weights.columns, kColumns));
}

SISKIN_KERNEL void fetch(Panels b, size_t columns) {
  constexpr size_t kLine = 64 / sizeof(float);
  const volatile float* line = b.data;
  for (auto left = static_cast<size_t>(packed_floats(b.depth, columns) / (4 * kLine)); left > 0;
       --left, line += 4 * kLine) {
#pragma unroll
    for (size_t i = 0; i < 4; ++i) static_cast<void>(line[i * kLine]);
  }
}

void multiply(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b, float* c,
              size_t c_stride) {
  if (b.depth == 0) {
    for (size_t row = 0; row < rows; ++row) std::copy_n(b.data, columns, c + row * c_stride);
    return;
  }
  while (rows > 2) {
    const size_t tile = next_tile_rows(rows);
    xnnpack::gemm(tile, columns, b.depth, a, a_stride, b.data, c, c_stride);
    rows -= tile;
    a += tile * a_stride;
    c += tile * c_stride;
  }
  if (rows == 0) return;
  const size_t width = 4 * kColumns / rows;
  size_t done = 0;
  for (; done + width <= columns; done += width) {
    (rows == 1 ? multiply_wide<1> : multiply_wide<2>)(a, a_stride, b.from_column(done), c + done,
                                                      c_stride);
  }
  if (done < columns)
    xnnpack::gemm(rows, columns - done, b.depth, a, a_stride, b.from_column(done).data, c + done,
                  c_stride);
}

}  // namespace siskin::gemm
