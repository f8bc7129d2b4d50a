#pragma once

#include "kernels/gemm/weights.h"

// An integer product's weights as signed bytes, in panels of eight columns.

namespace siskin::quantized {

using gemm::kColumns;

/// A panel has this, and then for each four steps of depth the four bytes of each column.
struct PanelHeader {
  /// Of each column's weights, without their zero point.
  int32_t sums[kColumns];
  int32_t zero_points[kColumns];
};
inline constexpr size_t kDepthStep = 4;

/// The values of `PackedWeights::layout`.
enum Layout : uint8_t { kPanels, kPanelsWithZeroPoints, kDepthwise, kDepthwiseWithDot };

inline size_t panel_bytes(size_t depth) {
  return sizeof(PanelHeader) + round_up(depth, kDepthStep) * kColumns;
}

/// Nothing unless the weights and their zero point are constant. A layout's `bias_stride` is the
/// number of output channels from each matrix to the next.
std::optional<PackedWeights> pack_panels(const Call& call, const gemm::WeightLayout& layout);

class PanelSource {
 public:
  /// Adds a packing phase to the task, unless the weights were packed at load.
  PanelSource(TaskBuilder& b, const gemm::WeightLayout& layout);

  /// One panel past the last may be read.
  [[nodiscard]] const std::byte* matrix(const Frame& frame, size_t index) const {
    return (packed_ ? packed_ : frame.shared_at(offset_)) + index * matrix_bytes_;
  }
  /// False where those of all panels are sure to be zero.
  [[nodiscard]] bool has_zero_points() const { return has_zero_points_; }

 private:
  const std::byte* packed_ = nullptr;
  size_t offset_ = 0;
  size_t matrix_bytes_;
  bool has_zero_points_;
};

}  // namespace siskin::quantized
