#pragma once

#include "operators/operator.h"

namespace siskin::onnx {

Window window_of(const BoundNode& node);
/// Of a node whose first inputs are the image and the weights.
size_t convolution_rank(BoundNode& node);

}  // namespace siskin::onnx
