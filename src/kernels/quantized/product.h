#pragma once

#include "graph/ops/quantized.h"
#include "kernels/gemm/blocking.h"

// What `IntegerMatMul` and `IntegerConv` share: all but where the rows come from.

namespace siskin::quantized {

/// Where to put some rows of one product of a batch.
struct RowRequest {
  size_t batch;
  size_t first;
  size_t count;
  /// Each row has room for a vector past its end.
  std::byte* to;
  size_t stride;
  /// Applied to each byte by exclusive or.
  uint8_t flip;
};

/// Copies `size` bytes, and up to a vector more, into each row. Their sources are `stride` apart.
void copy_rows(const std::byte* from, size_t stride, size_t size, const RowRequest& request);

/// Fills in the rows, and returns which matrix of the weights they meet.
using RowSource = Closure<size_t(const Frame&, const RowRequest&)>;

void add_product(TaskBuilder& b, gemm::Product product, const gemm::WeightLayout& layout,
                 const IntegerResult& result, RowSource source);

}  // namespace siskin::quantized
