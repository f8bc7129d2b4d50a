#pragma once

#include <functional>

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
};

/// A part of one product. `column` is a multiple of the panel width.
struct Tile {
  size_t batch;
  size_t row;
  size_t rows;
  size_t column;
  size_t columns;
  float* out;
};

/// Adds the phase that cuts a product into tiles for the caches and the threads, has `multiply` do
/// each, and applies the epilogue while the tile is still in the first-level cache.
void add_product(TaskBuilder& b, const Product& product,
                 std::function<void(const Frame&, const Tile&)> multiply);

}  // namespace siskin::gemm
