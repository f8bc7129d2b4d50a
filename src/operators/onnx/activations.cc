#include <cmath>

#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value relu(Builder& b, BoundNode& node) { return b.clamp(node.input(0), 0, INFINITY); }

/// A bound as a clamp can hold it.
std::optional<double> fixed_bound(Value bound, double absent) {
  if (!bound) return absent;
  const auto number = bound.dtype() == DType::Float32 ? bound.type().scalar() : std::nullopt;
  return number && !std::isnan(*number) ? number : std::nullopt;
}

Value clip(Builder& b, BoundNode& node) {
  Value x = node.input(0);
  if (node.version() < 11)
    return b.clamp(x, node.number("min", -INFINITY), node.number("max", INFINITY));
  const Value low = node.optional_input(1);
  const Value high = node.optional_input(2);
  const auto fixed_low = fixed_bound(low, -INFINITY);
  const auto fixed_high = fixed_bound(high, INFINITY);
  if (x.dtype() == DType::Float32 && fixed_low && fixed_high) {
    return b.clamp(x, static_cast<float>(*fixed_low), static_cast<float>(*fixed_high));
  }
  if (low) x = b.max(x, b.reshape(low, Ints{}));
  return high ? b.min(x, b.reshape(high, Ints{})) : x;
}

Value with_alpha(Builder& b, BoundNode& node) {
  const auto kind = node.variant<UnaryKind>();
  return b.unary(kind, node.input(0),
                 node.number("alpha", kind == UnaryKind::LeakyRelu ? 0.01f : 1));
}

Value prelu(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value slope = node.input(1);
  const bool per_channel = node.version() < 7 && slope.rank() == 1;
  return b.binary(BinaryKind::PRelu, x, per_channel ? along_axis(b, slope, x, 1) : slope);
}

Value selu(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::Elu, node.input(0), node.number("alpha", 1.67326319f)) *
         node.number("gamma", 1.05070102f);
}

Value celu(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const float alpha = node.number("alpha", 1);
  if (alpha > 0) return b.unary(UnaryKind::Elu, x / alpha, 1) * alpha;
  return b.clamp(x, 0, INFINITY) +
         b.clamp((b.unary(UnaryKind::Exp, x / alpha) - 1) * alpha, -INFINITY, 0);
}

Value hard_sigmoid(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::HardSigmoid, node.input(0), node.number("alpha", 0.2f),
                 node.number("beta", 0.5f));
}

Value hard_swish(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::HardSwish, node.input(0), 1.0f / 6, 0.5f);
}

Value gelu(Builder& b, BoundNode& node) {
  const bool exact = node.choice("approximate", "none tanh") == 0;
  return b.unary(exact ? UnaryKind::Gelu : UnaryKind::GeluTanh, node.input(0));
}

Value mish(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  return x * b.unary(UnaryKind::Tanh, b.unary(UnaryKind::Softplus, x));
}

Value shrink(Builder& b, BoundNode& node) {
  const DType dtype = node.input(0).dtype();
  const Value x = b.cast(node.input(0), is_float(dtype) ? dtype : DType::Float64);
  const Value limit = b.scalar(node.number("lambd", 0.5f), x.dtype());
  const float bias = node.number("bias", 0);
  const Value above = b.select(b.less(limit, x), x - bias, b.scalar(0, x.dtype()));
  return b.cast(b.select(b.less(x, -limit), x + bias, above), dtype);
}

/// Before opset 13 these work on all the axes from `axis` on, taken as one.
Value over_axis(Builder& b, BoundNode& node, Value (*formula)(Builder&, Value, int64_t)) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", node.version() < 13 ? 1 : -1);
  const bool is_last = axis == -1 || (x.rank() && axis == static_cast<int64_t>(*x.rank()) - 1);
  if (node.version() >= 13 || is_last) return formula(b, x, axis);
  return b.reshape(formula(b, flatten(b, x, axis), 1), b.shape_of(x));
}

Value softmax(Builder& b, BoundNode& node) {
  return over_axis(b, node,
                   [](Builder& b, Value x, int64_t axis) { return b.add(op::Softmax{axis}, {x}); });
}

Value log_softmax(Builder& b, BoundNode& node) {
  return over_axis(b, node, [](Builder& b, Value x, int64_t axis) {
    return b.add(op::Softmax{axis, true}, {x});
  });
}

Value hardmax(Builder& b, BoundNode& node) {
  return over_axis(b, node, [](Builder& b, Value x, int64_t axis) {
    return b.cast(b.equal(coordinates(b, x, axis), arg_reduce(b, ReduceKind::Max, x, axis, true)),
                  x.dtype());
  });
}

constexpr Operator kTable[] = {
    {"Celu", celu, Operator::Widened},
    {"Clip", clip},
    {"Elu", with_alpha, UnaryKind::Elu},
    {"Gelu", gelu},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"Hardmax", hardmax, Operator::Widened},
    {"LeakyRelu", with_alpha, UnaryKind::LeakyRelu},
    {"LogSoftmax", log_softmax},
    {"Mish", mish, Operator::Widened},
    {"PRelu", prelu},
    {"Relu", relu},
    {"Selu", selu, Operator::Widened},
    {"Shrink", shrink, Operator::Widened},
    {"Softmax", softmax},
    {"Swish", with_alpha, UnaryKind::Swish},
    {"ThresholdedRelu", with_alpha, UnaryKind::ThresholdedRelu},
};

}  // namespace

constinit const Operators kActivations = kTable;

}  // namespace siskin::onnx
