#include "operators/formulas.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/quantized.h"
#include "operators/quantization.h"

// com.microsoft's 8-bit operators, each as a standard one on dequantized inputs.

namespace siskin::onnx {
namespace {

using enum DType;

Value linear_binary(Builder& b, BoundNode& node) {
  const Value y = b.binary(node.variant<BinaryKind>(), dequantize_input(b, node, 0),
                           dequantize_input(b, node, 3));
  return quantize_output(b, node, y, 6, node.input(0));
}

Value linear_unary(Builder& b, BoundNode& node) {
  const auto kind = node.variant<UnaryKind>();
  const float alpha = kind == UnaryKind::LeakyRelu ? node.number("alpha", 0.01f) : 0;
  return quantize_output(b, node, b.unary(kind, dequantize_input(b, node, 0), alpha), 3,
                         node.input(0));
}

enum class Extent : uint8_t { Window, Global };

Value linear_pool(Builder& b, BoundNode& node) {
  const bool is_last = node.flag("channels_last");
  Value x = dequantize_input(b, node, 0);
  if (is_last) x = channels_first(b, x, node.rank(x));
  const bool is_global = node.variant<Extent>() == Extent::Global;
  Value y =
      node.lower_as(b, standard_operator(is_global ? "GlobalAveragePool" : "AveragePool"), {x})[0];
  if (is_last) y = channels_last(b, y, node.rank(x));
  return quantize_output(b, node, y, 3, node.input(0));
}

Value linear_softmax(Builder& b, BoundNode& node) {
  const Value x = dequantize_input(b, node, 0);
  const int64_t axis = node.integer("axis", -1);
  const Value y = node.integer("opset") >= 13
                      ? b.add(op::Softmax{axis}, {x})
                      : b.reshape(b.add(op::Softmax{}, {flatten(b, x, axis)}), b.shape_of(x));
  return quantize_output(b, node, y, 3, node.input(0));
}

Value linear_concat(Builder& b, BoundNode& node) {
  Values parts;
  for (size_t i = 2; i < node.input_count(); i += 3) parts.push_back(dequantize_input(b, node, i));
  return quantize_output(b, node, b.concat(parts, node.integer("axis")), 0, node.input(2));
}

Value linear_where(Builder& b, BoundNode& node) {
  const Value y =
      b.select(node.input(0), dequantize_input(b, node, 1), dequantize_input(b, node, 4));
  return quantize_output(b, node, y, 7, node.input(1));
}

Value quantized_gemm(Builder& b, BoundNode& node) {
  const op::MatMul product{.transpose_b = node.flag("transB")};
  Value x = dequantize_input(b, node, 0);
  if (node.flag("transA")) x = b.transpose(x, {1, 0});
  const Value scale = node.input(4) * node.number("alpha", 1);
  Value y = b.add(product, {x, dequantize_factor(b, node.input(3), scale, node.optional_input(5),
                                                 product.transpose_b ? 0 : 1)});
  if (const Value addend = node.optional_input(6))
    y = y + b.cast(addend, Float32) * (node.input(1) * scale);
  return node.optional_input(7) ? quantize_output(b, node, y, 7, node.input(0)) : y;
}

Value mat_mul_integer_to_float(Builder& b, BoundNode& node) {
  const auto factor = [&](size_t side) {
    return dequantize_factor(b, node.input(side), node.input(2 + side),
                             node.optional_input(4 + side), side == 0 ? -2 : -1);
  };
  const Value bias = node.optional_input(6);
  return b.cast(b.add(op::MatMul{}, {factor(0), factor(1), bias ? widen(b, bias) : bias}),
                node.input(2).dtype());
}

Value dynamic_quantize_mat_mul(Builder& b, BoundNode& node) {
  const Value weights =
      dequantize_factor(b, node.input(1), node.input(2), node.optional_input(3), -1);
  const Value x = dequantize(b, quantize_dynamically(b, node.input(0)));
  return b.add(op::MatMul{}, {x, weights, node.optional_input(4)});
}

/// The weights are dequantized at load, and the states are never rounded.
Value dynamic_quantize_lstm(Builder& b, BoundNode& node) {
  Values inputs;
  for (size_t i = 0; i < 8; ++i) inputs.push_back(i < 3 ? node.input(i) : node.optional_input(i));
  for (size_t i = 1; i <= 2; ++i) {
    const auto parameter = [&](size_t index) {
      return b.cast(b.reshape(node.input(index), {0, 1, -1}, ReshapeMode::CopyZeros), Float32);
    };
    const Value centered = b.cast(inputs[i], Float32) - parameter(7 + 2 * i);
    inputs[i] = b.transpose(centered * parameter(6 + 2 * i), {0, 2, 1});
  }
  return node.set_outputs(node.lower_as(b, standard_operator("LSTM"), inputs));
}

constexpr Operator kTable[] = {
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLSTM", dynamic_quantize_lstm},
    {"DynamicQuantizeMatMul", dynamic_quantize_mat_mul},
    {"MatMulIntegerToFloat", mat_mul_integer_to_float},
    {"QGemm", quantized_gemm},
    {"QLinearAdd", linear_binary, BinaryKind::Add},
    {"QLinearAveragePool", linear_pool, Extent::Window},
    {"QLinearConcat", linear_concat},
    {"QLinearGlobalAveragePool", linear_pool, Extent::Global},
    {"QLinearLeakyRelu", linear_unary, UnaryKind::LeakyRelu},
    {"QLinearMul", linear_binary, BinaryKind::Mul},
    {"QLinearSigmoid", linear_unary, UnaryKind::Sigmoid},
    {"QLinearSoftmax", linear_softmax},
    {"QLinearWhere", linear_where},
    {"QuantizeLinear", quantize_linear},
};

}  // namespace

constinit const Operators kMicrosoftQuantized = kTable;

}  // namespace siskin::onnx
