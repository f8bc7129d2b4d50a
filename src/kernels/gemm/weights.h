#pragma once

#include <optional>

#include "kernels/gemm/gemm.h"
#include "kernels/kernel.h"

// How a product's operand 1, with its bias in operand 2, becomes panels: once at load if they are
// constant, and else at the start of each run.

namespace siskin::gemm {

struct WeightLayout {
  /// One matrix; `data` and `bias` are filled in later.
  Weights matrix;
  /// There are `outer * inner` matrices, this far apart.
  size_t outer = 1;
  size_t outer_stride = 0;
  size_t inner = 1;
  size_t inner_stride = 0;
  bool has_bias = false;
  /// Between the biases of the outer matrices.
  size_t bias_stride = 0;
};

/// Nothing unless the weights, and the bias if it is packed, are constant.
std::optional<PackedWeights> pack_constant(const Call& call, const WeightLayout& layout);

class PanelSource {
 public:
  /// Adds a packing phase to the task, unless the weights were packed at load.
  PanelSource(TaskBuilder& b, const WeightLayout& layout);

  [[nodiscard]] Panels matrix(const Frame& frame, size_t index) const {
    return {(packed_ ? packed_ : frame.shared_at<float>(offset_)) + index * floats_, depth_};
  }

 private:
  const float* packed_ = nullptr;
  size_t offset_ = 0;
  size_t floats_;
  size_t depth_;
};

}  // namespace siskin::gemm
