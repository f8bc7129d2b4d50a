#pragma once

#include <cstdint>

#include "kernels/gemm/gemm.h"
#include "kernels/simd_memory.h"

// Weights that are quantized in blocks, in panels of eight columns. A panel is rows of eight 32-bit
// words, one for each column: the bias, then for each block its scale, its zero point if the
// weights have any, and its codes as the file has them.

namespace siskin::blocks {

using gemm::kColumns;

struct Layout {
  size_t bits;
  size_t block;
  size_t blocks;
  size_t columns;
  bool has_zero_points;

  [[nodiscard]] size_t words_per_block() const { return block / (32 / bits); }
  [[nodiscard]] size_t panel_words() const {
    return kColumns * (1 + blocks * (1 + has_zero_points + words_per_block()));
  }
  [[nodiscard]] size_t panels() const { return divide_up(columns, kColumns); }
  [[nodiscard]] float default_zero_point() const { return static_cast<float>(1 << (bits - 1)); }
};

/// The operands in the file's order. The zero points and the bias may be null.
struct Stored {
  const std::byte* codes;
  const std::byte* scales;
  const std::byte* zero_points;
  const std::byte* bias;
};

/// Packs the panels from `first` up to `end` into their places.
void pack(const Layout& layout, const Stored& stored, float* panels, size_t first, size_t end);

/// Writes one panel as the float product takes it, with whole blocks of depth. `levels` may be
/// null.
void unpack(const Layout& layout, const float* levels, const float* panel, float* to);

}  // namespace siskin::blocks
