#include <algorithm>

#include "graph/axes.h"
#include "operators/formulas.h"
#include "operators/webnn/borrowed.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

// Reductions, and the normalizations that are built on them.

namespace siskin::webnn {
namespace {

Value reduce(Builder& b, BoundNode& node) {
  const Value axes = node.has("axes") ? b.ints(node.ints("axes")) : Value();
  return Borrowed(node).with("noop_with_empty_axes", axes ? 1 : 0).lower(b, {node.input(0), axes});
}

Value find_extreme(Builder& b, BoundNode& node) {
  const bool wide = node.choice("outputDataType", "int32 int64") == 1;
  return b.cast(as_in_onnx(b, node), wide ? DType::Int64 : DType::Int32);
}

Value cumulative_sum(Builder& b, BoundNode& node) {
  return Borrowed(node).lower(b, {node.input(0), b.integer(node.integer("axis"))});
}

float epsilon_of(const BoundNode& node) { return node.number("epsilon", 1e-5f); }

/// An operand with one number for each entry of an axis, shaped to broadcast against the input.
Value per_channel(Builder& b, BoundNode& node, size_t index, const char* name, int64_t axis) {
  const Value x = node.input(0);
  const Value list = ensure_shape(b, node.optional_input(index), {x.dim(axis)}, name);
  return list ? along_axis(b, list, x, axis) : list;
}

Value scale_and_shift(Value x, Value scale, Value bias) {
  if (scale) x = x * scale;
  return bias ? x + bias : x;
}

Value batch_normalization(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis", 1);
  const Value deviation =
      square_root(b, per_channel(b, node, 2, "variance", axis) + epsilon_of(node));
  const Value scale = per_channel(b, node, 3, "scale", axis);
  return scale_and_shift(node.input(0) - per_channel(b, node, 1, "mean", axis),
                         scale ? scale / deviation : 1 / deviation,
                         per_channel(b, node, 4, "bias", axis));
}

Value instance_normalization(Builder& b, BoundNode& node) {
  const std::string& layout = node.text("layout");
  const int64_t axis = layout == "nchw" ? 1 : 3;
  const Value y =
      b.add(op::Normalize{2, epsilon_of(node)}, {relayout(b, node.input(0), layout, "nchw")});
  return scale_and_shift(relayout(b, y, "nchw", layout), per_channel(b, node, 1, "scale", axis),
                         per_channel(b, node, 2, "bias", axis));
}

/// The axes are moved to the end, in their order, which is that of the scale's and the bias's.
Value layer_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const auto rank = static_cast<int64_t>(node.rank(x));
  const Ints axes =
      node.has("axes") ? node.ints("axes") : count_from(std::min<int64_t>(rank, 1), rank);
  Ints order;
  Shape shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!std::ranges::contains(axes, axis)) order.push_back(axis);
  }
  for (const int64_t axis : axes) {
    order.push_back(axis);
    shape.push_back(x.dim(axis));
  }
  const Value scale = ensure_shape(b, node.optional_input(1), shape, "scale");
  const Value bias = ensure_shape(b, node.optional_input(2), shape, "bias");
  const op::Normalize attrs{-std::max<int64_t>(std::ssize(axes), 1), epsilon_of(node)};
  if (axes.empty()) {
    return scale_and_shift(b.squeeze(b.add(attrs, {b.unsqueeze(x, {-1})}), {-1}), scale, bias);
  }
  const Value y = b.add(attrs, {b.transpose(x, order), scale, bias});
  return b.transpose(y, inverse_permutation(order));
}

Value l2_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value sum = b.reduce(ReduceKind::Sum, x * x, {node.integer("axis")});
  return x / square_root(b, b.max(sum, b.scalar(epsilon_of(node), x.dtype())));
}

/// Divides by a power of the squares' sum over neighbouring channels, or neighbouring pixels.
Value local_response_normalization(Builder& b, BoundNode& node) {
  const std::string& layout = node.text("layout");
  const Value x = relayout(b, node.input(0), layout, "nhwc");
  const int64_t size = node.integer("size");
  const int64_t before = (size - 1) / 2;
  const bool within = node.choice("region", "across within") == 1;
  op::Pool window{op::Pool::Kind::Sum, {1, 1, size}, {.pads = {0, 0, before, 0, 0, size / 2}}};
  if (within) {
    window.size = {size, size, 1};
    window.window.pads = {before, before, 0, size / 2, size / 2, 0};
  }
  const Value sums = b.squeeze(b.add(window, {b.unsqueeze(x * x, {-1})}), {-1});
  const Value base = sums * node.number("alpha", 1) + node.number("bias", 1);
  const Value power = b.binary(BinaryKind::Pow, base, b.scalar(node.number("beta", 1), x.dtype()));
  return relayout(b, x / power, "nhwc", layout);
}

constexpr Operator kTable[] = {
    {"argMax", find_extreme},
    {"argMin", find_extreme},
    {"batchNormalization", batch_normalization, Operator::Widened},
    {"cumulativeSum", cumulative_sum},
    {"instanceNormalization", instance_normalization, Operator::Widened},
    {"l2Normalization", l2_normalization, Operator::Widened},
    {"layerNormalization", layer_normalization, Operator::Widened},
    {"localResponseNormalization", local_response_normalization, Operator::Widened},
    {"logSoftmax", as_in_onnx},
    {"reduceL1", reduce},
    {"reduceL2", reduce},
    {"reduceLogSum", reduce},
    {"reduceLogSumExp", reduce},
    {"reduceMax", reduce},
    {"reduceMean", reduce},
    {"reduceMin", reduce},
    {"reduceProduct", reduce},
    {"reduceSum", reduce},
    {"reduceSumSquare", reduce},
    {"softmax", as_in_onnx},
};

}  // namespace

constinit const Operators kNormalizations = kTable;

}  // namespace siskin::webnn
