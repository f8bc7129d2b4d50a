#pragma once

#include "operators/operator.h"

// How TFLite's operators take their operands and options, and give their results.

namespace siskin::tflite {

/// An integer input as an int64 list, and as an int64 scalar.
Value list_input(Builder& b, BoundNode& node, size_t index);
Value scalar_input(Builder& b, BoundNode& node, size_t index);
/// Element `index` of a list, as a list.
Value entry(Builder& b, Value list, int64_t index);
/// The length of a list, which must be known at load.
int64_t length_of(const BoundNode& node, Value list);
/// An input as float32, whatever its width and whether or not it is quantized.
Value real_input(Builder& b, BoundNode& node, size_t index);
/// What stands for zero in the first input's type.
Value stored_zero(Builder& b, BoundNode& node);
/// Casts a result to the type that the file gives the output.
Value as_declared(Builder& b, const BoundNode& node, Value result, size_t output = 0);

/// The option `fused_activation_function`.
op::Unary activation_of(const BoundNode& node);
Value activate(Builder& b, const BoundNode& node, Value x);

/// The options for padding, strides and dilations, over two or three spatial axes.
Window window_of(const BoundNode& node, size_t axes = 2);

}  // namespace siskin::tflite
