#pragma once

#include "graph/ops/quantized.h"
#include "kernels/conv/conv.h"

// Square depthwise windows of 3 or 5 on the dot product, which takes up to four rows of a column at
// once. On MobileNetV2's layers it is 1.5 to 2.3 times as fast as the float32 strips.

namespace siskin::quantized {

inline constexpr size_t kMostDotRows = 5;

/// The room that `pack_depthwise_dot` takes, or 0 if the processor or the `IntegerConv` does not
/// suit it. The operands of the weights are constant.
uint64_t depthwise_dot_bytes(const Call& call);
/// False where the numbers do not suit it: the weights must be symmetric.
bool pack_depthwise_dot(const Call& call, std::byte* packed);

struct DotLine {
  /// Each row of the window at the input's column 0. A row in the padding is null.
  const std::byte* rows[kMostDotRows];
  const std::byte* packed;
  size_t channels;
  SlidingAxis x;
  DType dtype;
  std::byte zero_point;
  const IntegerResult* result;
};

/// Does the pixels from `from` up to `to`, unless it returns false.
bool convolve_by_dot(const DotLine& line, int from, int to, std::byte* out, bool as_signed);

}  // namespace siskin::quantized
