#include "operators/tflite/products.h"

#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/quantized.h"
#include "operators/formulas.h"
#include "operators/quantization.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

constexpr size_t kWeights = 1;

/// An integer bias has the scale of the products that it is added to, whatever the file says of it.
Value bias_of(Builder& b, BoundNode& node, size_t bias_index, size_t x_index = 0) {
  const Value bias = node.optional_input(bias_index);
  if (!bias || !is_integer(bias.dtype())) return bias;
  const auto& x = node.declared_input(x_index).quantization;
  const auto& weights = node.declared_input(kWeights).quantization;
  if (!x || !weights) invalid_model("its bias is quantized, but its other operands are not");
  Floats scales = weights->scales;
  for (float& scale : scales) scale *= x->scales[0];
  if (bias.dtype() == DType::Int64) return b.cast(bias, DType::Float32) * float_list(b, scales);
  return dequantize(b, bias, {.scales = scales});
}

/// With quantized weights, a float `x` is quantized too: each entry of its first axis by itself.
Value match_weights(Builder& b, const BoundNode& node, Value x, bool asymmetric,
                    size_t x_index = 0) {
  if (node.declared_input(x_index).quantization || !node.declared_input(kWeights).quantization) {
    return x;
  }
  const DynamicRange range =
      asymmetric ? DynamicRange::AsymmetricRows : DynamicRange::SymmetricRows;
  return dequantize(b, quantize_dynamically(b, x, range));
}

/// The number of channels, or 0 where neither the graph nor the file tells it.
int64_t channels_of(BoundNode& node) {
  if (const Dim channels = node.input(0).dim(-1); channels.known()) return channels.value();
  const auto& declared = node.declared_input(0).shape;
  return declared && declared->size() == 4 ? declared->back().size.value_or(0) : 0;
}

Value convolve(Builder& b, BoundNode& node, Value weights, int64_t groups, bool asymmetric,
               size_t axes = 2) {
  const Value x = match_weights(b, node, node.input(0), asymmetric);
  const op::Conv attrs{window_of(node, axes), groups};
  return activate(b, node, b.add(attrs, {x, weights, bias_of(b, node, 2)}));
}

Value conv_2d(Builder& b, BoundNode& node) {
  const Value weights = node.input(kWeights);
  const Dim each = weights.dim(-1);
  const int64_t groups = each.known() && each != 0 ? channels_of(node) / each.value() : 1;
  const auto& quantization = node.declared_input(kWeights).quantization;
  return convolve(b, node, weights, std::max<int64_t>(groups, 1),
                  quantization && quantization->scales.size() > 1);
}

Value depthwise_conv_2d(Builder& b, BoundNode& node) {
  const Value weights = b.transpose(node.input(kWeights), {3, 1, 2, 0});
  // Old converters wrote a wrong multiplier, so the shapes come first.
  const int64_t multiplier = node.integer("depth_multiplier", 0);
  int64_t groups = channels_of(node);
  if (groups == 0) {
    if (multiplier < 1 || !weights.dim(0).known()) node.lacks("an unknown number of channels");
    groups = weights.dim(0).value() / multiplier;
  }
  return convolve(b, node, weights, groups, true);
}

Value conv_3d(Builder& b, BoundNode& node) {
  return convolve(b, node, b.transpose(node.input(kWeights), {4, 0, 1, 2, 3}), 1, true, 3);
}

Value transpose_conv(Builder& b, BoundNode& node) {
  const size_t axes = node.variant<size_t>();
  Value weights = node.input(kWeights);
  if (axes == 3) weights = b.transpose(weights, {3, 0, 1, 2, 4});
  const Value x = match_weights(b, node, node.input(2), true, 2);
  const Value sizes = b.slice(list_input(b, node, 0), 0, 1, -1);

  const Window window = window_of(node, axes);
  const Value strides = b.ints(window.strides);
  const Value extent = (dims_of(b, weights, 1, -1) - 1) * b.ints(window.dilations) + 1;
  // The padding is what a forward convolution of the result would have.
  const Value padding = at_least_zero(b, (sizes - 1) / strides * strides + extent - sizes);
  const Value before = window.auto_pad == AutoPad::Explicit ? strides * 0 : padding / 2;
  const Value after = (dims_of(b, x, 1, -1) - 1) * strides + extent - before - sizes;
  const Value bias = bias_of(b, node, 3, 2);
  return activate(b, node, cropped_conv_transpose(b, window, x, weights, bias, before, after));
}

/// Applies `match_weights` to each row of matrices that may be stacked.
Value match_rows(Builder& b, const BoundNode& node, Value x) {
  const bool asymmetric = node.flag("asymmetric_quantize_inputs");
  if (x.rank() == 2) return match_weights(b, node, x, asymmetric);
  const Value rows = flatten(b, x, -1);
  const Value matched = match_weights(b, node, rows, asymmetric);
  return matched == rows ? x : b.reshape(matched, b.shape_of(x));
}

/// Weights in blocks of 4 x 16, which are int8 under the name of uint8 with the zero point 128.
Value unshuffle(Builder& b, BoundNode& node) {
  const auto& quantization = node.declared_input(kWeights).quantization;
  if (node.integer("weights_format") != 1 || !quantization) node.lacks("an unknown weights_format");
  const Value read = node.input(kWeights);
  const float half = 128 * quantization->scales[0];
  const Value meant = b.select(b.less(read, b.scalar(0, read.dtype())), read + half, read - half);
  const Value blocks = b.reshape(meant, b.concat({b.dim_of(read, 0) / 4, b.ints({-1, 4, 16})}, 0));
  return b.reshape(b.transpose(blocks, {0, 2, 1, 3}), b.shape_of(read));
}

Value fully_connected(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value weights = node.flag("weights_format") ? unshuffle(b, node) : node.input(kWeights);
  if (weights.rank().value_or(2) != 2) invalid_model("its weights are not a matrix");
  const Value rows = b.reshape(x, b.concat({b.ints({-1}), b.dim_of(weights, 1)}, 0));
  const Value y = activate(b, node,
                           b.add(op::MatMul{.transpose_b = true},
                                 {match_rows(b, node, rows), weights, bias_of(b, node, 2)}));
  if (!node.flag("keep_num_dims")) return y;
  return b.reshape(y, b.concat({dims_of(b, x, 0, -1), b.dim_of(weights, 0)}, 0));
}

Value left_factor(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  if (!node.flag("adj_x")) return x;
  Ints order = count_from(0, static_cast<int64_t>(node.rank(x)));
  std::swap(order[resolve_axis(-2, order.size())], order.back());
  return b.transpose(x, order);
}

Value real_batch_matmul(Builder& b, BoundNode& node) {
  return b.add(op::MatMul{node.flag("adj_y")},
               {match_rows(b, node, left_factor(b, node)), node.input(kWeights)});
}

bool is_centered_int8(const Port& port) {
  const auto is_zero = [](int64_t point) { return point == 0; };
  return port.dtype == DType::Int8 &&
         (!port.quantization || std::ranges::all_of(port.quantization->zero_points, is_zero));
}

Value batch_matmul(Builder& b, BoundNode& node) {
  if (node.declared_output(0).dtype != DType::Int32 || !is_centered_int8(node.declared_input(0)) ||
      !is_centered_int8(node.declared_input(kWeights))) {
    constexpr Operator kOfReals("", real_batch_matmul, kReal);
    return node.lower_as(b, kOfReals, node.optional_inputs())[0];
  }
  // The sums are those of the stored numbers, whatever their scales.
  node.ignore("asymmetric_quantize_inputs");
  return b.add(op::IntegerMatMul{node.flag("adj_y")}, {left_factor(b, node), node.input(kWeights)});
}

constexpr Operator kTable[] = {
    {"BATCH_MATMUL", batch_matmul},
    {"CONV_2D", conv_2d, kReal},
    {"CONV_3D", conv_3d, kReal},
    {"CONV_3D_TRANSPOSE", transpose_conv, 3, kReal},
    {"DEPTHWISE_CONV_2D", depthwise_conv_2d, kReal},
    {"FULLY_CONNECTED", fully_connected, kReal},
    {"TRANSPOSE_CONV", transpose_conv, 2, kReal},
};

}  // namespace

Value at_least_zero(Builder& b, Value list) {
  return b.select(b.less(list, b.integer(0)), b.integer(0), list);
}

Value cropped_conv_transpose(Builder& b, Window window, Value x, Value weights, Value bias,
                             Value before, Value after) {
  const int64_t axes = std::ssize(window.strides);
  Ints order = count_from(0, axes + 2);
  std::swap(order.front(), order.back());
  weights = b.transpose(weights, order);
  op::ConvTranspose attrs{std::move(window)};
  attrs.window.auto_pad = AutoPad::Explicit;

  const std::optional<Ints> pads = b.concat({before, at_least_zero(b, after)}, 0).type().ints();
  const std::optional<Ints> extra = at_least_zero(b, after * -1).type().ints();
  if (pads && extra) {
    attrs.window.pads = *pads;
    attrs.output_padding = *extra;
    return b.add(attrs, {x, weights, bias});
  }
  const Value y = b.add(op::Pad{}, {b.add(attrs, {x, weights}),
                                    -b.concat({before, after}, 0),
                                    {},
                                    b.ints(count_from(1, axes + 1))});
  return bias ? y + bias : y;
}

constinit const Operators kProducts = kTable;

}  // namespace siskin::tflite
