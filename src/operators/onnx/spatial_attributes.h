#pragma once

#include "operators/operator.h"

namespace siskin::onnx {

/// One spatial axis of an operator whose windows a formula lays out by itself.
struct SpatialAxis {
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
  int64_t pad_after;
};

/// Reads and checks `strides`, `dilations` and `pads`.
std::vector<SpatialAxis> spatial_axes(const BoundNode& node, int64_t count);

}  // namespace siskin::onnx
