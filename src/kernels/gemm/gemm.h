#pragma once

#include <cstddef>

#include "base/arithmetic.h"
#include "kernels/xnnpack/microkernels.h"

// The float32 matrix product under every dense kernel: C = A x B + bias, with B packed.

namespace siskin::gemm {

using xnnpack::kColumns;
using xnnpack::kRows;

/// B and its bias in panels of `kColumns` columns: the bias, then each of the `depth` rows.
struct Panels {
  const float* data;
  size_t depth;

  /// The panels from this column on, which is a multiple of `kColumns`.
  [[nodiscard]] Panels from_column(size_t column) const {
    return {data + column * (depth + 1), depth};
  }
};

inline uint64_t packed_floats(size_t depth, size_t columns) {
  return uint64_t{round_up(columns, kColumns)} * (depth + 1);
}

/// A matrix to be packed, whose element (k, n) is `data[k * depth_stride + n * column_stride]`.
struct Weights {
  const float* data;
  size_t depth;
  size_t columns;
  size_t depth_stride;
  size_t column_stride;
  /// Null for zeros.
  const float* bias = nullptr;
};

/// Packs the panels from `first_panel` up to `end_panel` into their places in `packed`.
void pack(const Weights& weights, float* packed, size_t first_panel, size_t end_panel);
void pack(const Weights& weights, float* packed);

/// How many of the rows that are left to take next: eight go faster as four and four than as six
/// and two.
inline size_t next_tile_rows(size_t left) { return left == 8 ? 4 : left < kRows ? left : kRows; }

/// Multiplies on this thread. The strides are between rows, in elements.
void multiply(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b, float* c,
              size_t c_stride);

/// Brings the panels of these columns into the cache. A tile has so many instructions for each line
/// of weights that few of its loads are under way at once, and WebAssembly has no prefetch.
void fetch(Panels b, size_t columns);
/// Weights this large likely come from main memory. Tiles of fewer rows keep it busy by themselves.
inline bool fetching_pays(size_t rows, size_t columns, size_t depth) {
  return rows > 4 && uint64_t{depth} * columns >= 64 * 1024;
}

/// How long `multiply` takes, for `TaskBuilder::parallel`.
inline double nanoseconds(double multiply_adds) { return multiply_adds / 30; }

}  // namespace siskin::gemm
