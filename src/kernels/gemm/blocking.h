#pragma once

#include "kernels/gemm/weights.h"
#include "kernels/kernel.h"

namespace siskin::gemm {

/// A batch of products whose results lie in the task's output.
struct Product {
  size_t batches;
  size_t rows;
  size_t columns;
  size_t depth;
  /// In the output, in elements.
  size_t batch_stride;
  size_t row_stride;
  /// Whoever multiplies a tile applies the epilogue too.
  bool finishes = false;
  /// The micro-kernel's height, and how many of its weights take the room of a float.
  size_t tile_rows = kRows;
  size_t weights_per_float = 1;
};

/// A part of one product. `column` is a multiple of the panel width.
struct Tile {
  size_t batch;
  size_t row;
  size_t rows;
  size_t column;
  size_t columns;
  /// Its first element in the output, and for float32 weights that element's address.
  size_t first;
  float* out;
};

/// Adds the phase that cuts a product into tiles for the caches and the threads, has `multiply` do
/// each, and applies the epilogue while the tile is still in the first-level cache.
void add_product(TaskBuilder& b, const Product& product,
                 Closure<void(const Frame&, const Tile&)> multiply);

/// Where one product of a batch finds its rows in operand 0, and which weights it takes.
struct Factors {
  size_t a_offset;
  size_t matrix;
};

/// The same for float32 rows that lie in operand 0 as they are, `a_stride` apart.
void add_plain_product(TaskBuilder& b, Product product, const PanelSource& panels, size_t a_stride,
                       Closure<Factors(size_t batch)> factors_of);

}  // namespace siskin::gemm
