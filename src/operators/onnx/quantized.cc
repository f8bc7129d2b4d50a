#include "operators/onnx/quantized.h"

#include "graph/ops/quantized.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/windows.h"
#include "operators/quantization.h"

namespace siskin::onnx {
namespace {

using enum DType;

bool is_list(Value parameter) {
  return !parameter || parameter.rank() <= 1 || parameter.type().count() == 1;
}

Value without_zero_point(Builder& b, Value stored, Value zero_point, int64_t axis, DType dtype) {
  if (!zero_point) return b.cast(stored, dtype);
  if (is_list(zero_point) && zero_point.type().count() != 1)
    zero_point = along_axis(b, zero_point, stored, axis);
  return b.cast(stored, dtype) - b.cast(zero_point, dtype);
}

Value dynamic_quantize_linear(Builder& b, BoundNode& node) {
  const Quantized q = quantize_dynamically(b, node.input(0));
  node.set_output(1, q.scale);
  node.set_output(2, q.zero_point);
  return q.stored;
}

Value mat_mul_integer(Builder& b, BoundNode& node) {
  const Values operands{node.input(0), node.input(1), node.optional_input(2),
                        node.optional_input(3)};
  if (is_list(operands[2]) && is_list(operands[3])) return b.add(op::IntegerMatMul{}, operands);
  // Each matrix of a batch has zero points of its own.
  return b.mat_mul(without_zero_point(b, operands[0], operands[2], -2, Int32),
                   without_zero_point(b, operands[1], operands[3], -1, Int32));
}

Value conv_integer(Builder& b, BoundNode& node) {
  const size_t rank = convolution_rank(node);
  const Values operands{channels_last(b, node.input(0), rank),
                        channels_last(b, node.input(1), rank), node.optional_input(2),
                        node.optional_input(3)};
  return channels_first(
      b, b.add(op::IntegerConv{window_of(node), node.integer("group", 1)}, operands), rank);
}

Value linear_mat_mul(Builder& b, BoundNode& node) {
  const auto factor = [&](size_t first, int64_t axis) {
    return dequantize_factor(b, node.input(first), node.input(first + 1), node.input(first + 2),
                             axis);
  };
  return quantize_output(b, node, b.mat_mul(factor(0, -2), factor(3, -1)), 6, node.input(0));
}

Value linear_conv(Builder& b, BoundNode& node) {
  Value bias = node.optional_input(8);
  if (bias) bias = dequantize(b, {bias, node.input(1) * node.input(4)});
  const Value y =
      node.lower_as(b, standard_operator("Conv"),
                    {dequantize_input(b, node, 0, 1), dequantize_input(b, node, 3), bias})[0];
  return quantize_output(b, node, y, 6, node.input(0));
}

constexpr Operator kTable[] = {
    {"ConvInteger", conv_integer},
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLinear", dynamic_quantize_linear},
    {"MatMulInteger", mat_mul_integer},
    {"QLinearConv", linear_conv},
    {"QLinearMatMul", linear_mat_mul},
    {"QuantizeLinear", quantize_linear},
};

}  // namespace

Value quantize_linear(Builder& b, BoundNode& node) {
  const Value scale = node.input(1);
  const Value zero_point = node.optional_input(2);
  // Before opset 23, the precision of the division was left open.
  const bool divides_as_scale =
      node.version() >= 23 && (scale.dtype() == Float16 || scale.dtype() == BFloat16);
  const op::Quantize attrs{
      .to = node.dtype("output_dtype", zero_point ? zero_point.dtype() : UInt8),
      .axis = node.integer("axis", 1),
      .block = node.integer("block_size", 0),
      .saturate = node.flag("saturate", true),
      .precision = node.dtype("precision", divides_as_scale ? scale.dtype() : Float32)};
  const auto operand = [&](Value x) { return b.cast(b.cast(x, attrs.precision), Float32); };
  return b.add(attrs, {operand(node.input(0)), operand(scale), zero_point});
}

Value dequantize_linear(Builder& b, BoundNode& node) {
  const Value scale = node.input(1);
  const Value y = b.add(op::Dequantize{node.integer("axis", 1), node.integer("block_size", 0)},
                        {node.input(0), widen(b, scale), node.optional_input(2)});
  return b.cast(y,
                node.dtype("output_dtype", scale.dtype() == Float8E8M0 ? Float32 : scale.dtype()));
}

Value dequantize_input(Builder& b, BoundNode& node, size_t first, int64_t axis) {
  return dequantize_factor(b, node.input(first), node.input(first + 1),
                           node.optional_input(first + 2), axis);
}

Value quantize_output(Builder& b, BoundNode& node, Value y, size_t first, Value like) {
  const Value scale = node.input(first);
  const Value zero_point = node.optional_input(first + 1);
  if (scale.type().count().value_or(1) != 1) node.lacks("several scales for its output");
  // The reshape holds a scale of unknown shape to one number.
  return b.add(op::Quantize{(zero_point ? zero_point : like).dtype()},
               {y, b.reshape(widen(b, scale), Ints{}), zero_point});
}

Value dequantize_factor(Builder& b, Value stored, Value scale, Value zero_point, int64_t axis) {
  if (!is_list(scale) || !is_list(zero_point))
    return without_zero_point(b, stored, zero_point, axis, Float32) * widen(b, scale);
  if (zero_point && scale.type().count() == 1 && zero_point.type().count().value_or(1) != 1)
    scale = b.broadcast(b.reshape(scale, Ints{}), b.shape_of(zero_point));
  return dequantize(b, {stored, scale, zero_point, axis});
}

constinit const Operators kQuantized = kTable;

}  // namespace siskin::onnx
