#pragma once

#include <utility>

#include "kernels/gemm/blocking.h"

// The operands of NumPy's matmul as batches of matrices, whatever their element type.

namespace siskin::gemm {

/// Operand 1, without a bias.
WeightLayout right_matrices(const Call& call, bool transposed);

/// With one matrix of weights, the whole batch is one product.
Product product_of(const TaskBuilder& b, const WeightLayout& layout);

/// Which matrices of the operands each matrix of the result comes from.
class Batches {
 public:
  Batches(const Sizes& a, const Sizes& b);
  [[nodiscard]] std::pair<size_t, size_t> operands_of(size_t batch) const;

 private:
  struct Axis {
    size_t size;
    size_t a_stride;
    size_t b_stride;
  };
  std::vector<Axis> axes_;
};

}  // namespace siskin::gemm
