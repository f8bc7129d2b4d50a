#pragma once

#include "operators/operator.h"

// The formulas that ONNX's quantized operators share with those of com.microsoft.

namespace siskin::onnx {

Value quantize_linear(Builder& b, BoundNode& node);
Value dequantize_linear(Builder& b, BoundNode& node);

/// The input at `first`, whose scale and zero point follow it.
Value dequantize_input(Builder& b, BoundNode& node, size_t first, int64_t axis = 0);
/// Rounds by the scale at `first` and the zero point after it, whose type is `like`'s if absent.
Value quantize_output(Builder& b, BoundNode& node, Value y, size_t first, Value like);
/// A factor of a matrix product, whose parameters run along `axis`, or else broadcast against it.
Value dequantize_factor(Builder& b, Value stored, Value scale, Value zero_point, int64_t axis);

}  // namespace siskin::onnx
