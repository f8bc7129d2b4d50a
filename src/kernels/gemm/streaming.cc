#include "kernels/gemm/streaming.h"

#include <algorithm>

#include "kernels/gemm/tile.h"

// With XNNPACK's tile, the first rows wait for memory and the others leave it idle. WebAssembly has
// no prefetch, so this tile loads a byte of the next panel on each step, from its four quarters in
// turn: the hardware then fetches four streams at an even pace (bench/kernels has the comparison).

namespace siskin::gemm {
namespace {

using namespace simd;

constexpr size_t kStreams = 4;

size_t stream_bytes(Panels b) { return (b.depth + 1) * kColumns * sizeof(float) / kStreams; }

template <size_t kHeight>
SISKIN_KERNEL void multiply_tile(const float* a, size_t a_stride, Panels b,
                                 const volatile char* ahead, size_t ahead_step, float* c,
                                 size_t c_stride) {
  F32 sums[kHeight][2];
  size_t turn = 0;
  accumulate(sums, a, a_stride, b, [&, apart = stream_bytes(b)] {
    static_cast<void>(ahead[turn % kStreams * apart + turn / kStreams * ahead_step]);
    ++turn;
  });
#pragma unroll
  for (const auto& row : sums) {
    store(c, row[0]);
    store(c + kLanes, row[1]);
    c += c_stride;
  }
}

}  // namespace

void multiply_streaming(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b,
                        const float* end, float* c, size_t c_stride) {
  constexpr size_t kShort = 4;
  size_t tiles = 0;
  size_t tiled_rows = 0;
  for (; rows - tiled_rows >= kShort; ++tiles) {
    tiled_rows += next_tile_rows(rows - tiled_rows) == kRows ? kRows : kShort;
  }
  const size_t step = kColumns * sizeof(float) / tiles;
  const size_t share = stream_bytes(b) / tiles;
  size_t column = 0;
  for (; column + kColumns <= columns; column += kColumns) {
    const Panels panel = b.from_column(column);
    const bool is_last = end - panel.data < static_cast<ptrdiff_t>(2 * kColumns * (b.depth + 1));
    const auto* ahead =
        reinterpret_cast<const char*>(panel.from_column(is_last ? 0 : kColumns).data);
    for (size_t row = 0; row < tiled_rows; ahead += share) {
      const bool is_full = next_tile_rows(rows - row) == kRows;
      (is_full ? multiply_tile<kRows>
               : multiply_tile<kShort>)(a + row * a_stride, a_stride, panel, ahead, step,
                                        c + row * c_stride + column, c_stride);
      row += is_full ? kRows : kShort;
    }
  }
  if (column > 0)
    multiply(rows - tiled_rows, column, a + tiled_rows * a_stride, a_stride, b,
             c + tiled_rows * c_stride, c_stride);
  if (column < columns)
    multiply(rows, columns - column, a, a_stride, b.from_column(column), c + column, c_stride);
}

}  // namespace siskin::gemm
