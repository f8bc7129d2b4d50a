#pragma once

#include <cstddef>

// The one adapter to XNNPACK: its GEMM and indirect GEMM micro-kernels, without their clamp, which
// loses NaN. Each call does up to `kRows` rows. Sizes and strides are in elements.

namespace siskin::xnnpack {

// The largest tile that V8 keeps in its 15 registers: a separate multiply needs one more of them.
#ifdef __wasm_relaxed_simd__
inline constexpr size_t kRows = 6;
#else
inline constexpr size_t kRows = 5;
#endif
inline constexpr size_t kColumns = 8;

/// The height of the tile that does this many rows.
size_t tile_rows(size_t rows);

/// `depth` is at least 1.
void gemm(size_t rows, size_t columns, size_t depth, const float* a, size_t a_stride,
          const float* panels, float* c, size_t c_stride);

/// The rows of A are in `taps` pieces of `depth` each.
struct Pieces {
  /// `tile_rows(rows)` readable pointers for each tap.
  const float** pointers;
  size_t taps;
  size_t depth;
  /// Added to each pointer but those to `zeros`.
  size_t offset;
  const float* zeros;
};

void indirect_gemm(size_t rows, size_t columns, const Pieces& a, const float* panels, float* c,
                   size_t c_stride);

}  // namespace siskin::xnnpack
