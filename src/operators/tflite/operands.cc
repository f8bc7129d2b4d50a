#include "operators/tflite/operands.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "operators/formulas.h"
#include "operators/quantization.h"

namespace siskin::tflite {
namespace {

constexpr op::Unary kActivations[] = {
    {UnaryKind::Affine, 1, 0}, {UnaryKind::Clamp, 0, INFINITY},
    {UnaryKind::Clamp, -1, 1}, {UnaryKind::Clamp, 0, 6},
    {UnaryKind::Tanh},
};

}  // namespace

Value list_input(Builder& b, BoundNode& node, size_t index) {
  const Value x = node.input(index);
  if (!is_integer(x.dtype())) invalid_model("input {} must hold integers", {index});
  if (const std::optional<Ints> known = x.type().ints()) return b.ints(*known);
  return b.reshape(b.cast(x, DType::Int64), Ints{-1});
}

Value scalar_input(Builder& b, BoundNode& node, size_t index) {
  return b.reshape(list_input(b, node, index), Ints{});
}

Value entry(Builder& b, Value list, int64_t index) { return b.gather(list, b.ints({index})); }

int64_t length_of(const BoundNode& node, Value list) {
  const std::optional<int64_t> length = list.type().count();
  if (!length) node.lacks("a list of unknown length");
  if (*length > static_cast<int64_t>(kMaxRank)) invalid_model("it lists {} axes", {*length});
  return *length;
}

Value real_input(Builder& b, BoundNode& node, size_t index) {
  const Value x = node.input(index);
  const auto& quantization = node.declared_input(index).quantization;
  return quantization && is_integer(x.dtype()) ? dequantize(b, x, *quantization) : widen(b, x);
}

Value stored_zero(Builder& b, BoundNode& node) {
  const DType dtype = node.input(0).dtype();
  const auto& quantization = node.declared_input(0).quantization;
  return b.scalar(quantization ? static_cast<double>(quantization->zero_points[0]) : 0, dtype);
}

Value as_declared(Builder& b, const BoundNode& node, Value result, size_t output) {
  return b.cast(result, node.declared_output(output).dtype);
}

op::Unary activation_of(const BoundNode& node) {
  const auto number = static_cast<uint64_t>(node.integer("fused_activation_function", 0));
  if (number >= std::size(kActivations)) node.lacks(format("the activation {}", {number}));
  return kActivations[number];
}

Value activate(Builder& b, const BoundNode& node, Value x) {
  const op::Unary activation = activation_of(node);
  if (activation.kind == UnaryKind::Affine) return x;
  if (activation.kind == UnaryKind::Clamp) return b.clamp(x, activation.alpha, activation.beta);
  return b.add(activation, {x});
}

Window window_of(const BoundNode& node, size_t axes) {
  Window window{.auto_pad = node.flag("padding") ? AutoPad::Explicit : AutoPad::SameUpper};
  for (const std::string_view axis : {"d", "h", "w"}) {
    if (axis == "d" && axes == 2) continue;
    window.strides.push_back(node.integer(format("stride_{}", {axis}).c_str(), 0));
    window.dilations.push_back(node.integer(format("dilation_{}_factor", {axis}).c_str(), 1));
  }
  return window;
}

}  // namespace siskin::tflite
