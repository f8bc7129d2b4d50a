#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/kernel.h"

// The product with pruned weights, which spends nothing on their zeros.

namespace siskin::gemm {

/// The weights of a column lie side by side.
bool is_sparse(const Weights& weights);
Buffer pack_sparse(const Weights& weights);
/// Multiplies the dense rows of operand 0 by what `pack_sparse` made.
void add_sparse_product(TaskBuilder& b, size_t rows, size_t columns, size_t depth);

}  // namespace siskin::gemm
