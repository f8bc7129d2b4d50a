#include <algorithm>

#include "base/error.h"
#include "graph/shapes/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

Types mat_mul(const Call& call) {
  const Type& a = call.input(0);
  const Type& b = call.input(1);
  expect_same_dtype(a, b);
  if (!is_float(a.dtype) && !is_integer(a.dtype))
    invalid_model("cannot multiply {}", {to_string(a)});
  if (!a.shape || !b.shape) return one(Type(a.dtype));
  if (a.shape->empty() || b.shape->empty()) invalid_model("a matrix product cannot take a scalar");

  // A vector takes part as a matrix whose other axis the result lacks.
  Shape left = *a.shape;
  Shape right = *b.shape;
  const auto take_last = [](Shape& shape) {
    const Dim last = shape.back();
    shape.pop_back();
    return last;
  };
  if (call.attrs<op::MatMul>().transpose_b && right.size() > 1) {
    std::swap(right.back(), right[right.size() - 2]);
  }
  const Dim depth = take_last(left);
  Shape matrix;
  if (!left.empty()) matrix.push_back(take_last(left));
  const bool has_columns = right.size() > 1;
  if (has_columns) matrix.push_back(take_last(right));
  if (certainly_differ(depth, take_last(right))) {
    invalid_model("cannot multiply {} by {}", {to_string(a), to_string(b)});
  }
  expect_operand(call, 2, {has_columns ? matrix.back() : 1}, "the bias");
  Shape shape = broadcast_shapes(left, right);
  shape.insert(shape.end(), matrix.begin(), matrix.end());
  return one(Type(a.dtype, shape));
}

Types recurrent(const Call& call) {
  const auto& attrs = call.attrs<op::Recurrent>();
  const size_t activations = static_cast<size_t>(attrs.cell) + 1;
  const auto is_activation = [](int64_t kind) {
    return kind >= static_cast<int64_t>(UnaryKind::Sqrt) &&
           kind <= static_cast<int64_t>(UnaryKind::ScaledTanh);
  };
  if (activations > 3 || attrs.activations.size() != activations ||
      attrs.alphas.size() != activations || attrs.betas.size() != activations ||
      !std::ranges::all_of(attrs.activations, is_activation)) {
    invalid_model("a recurrent layer has the wrong activations");
  }
  const Shape gates = shape_of_rank(call.input(0), 3, "a recurrent layer's input");
  const Dim batch = gates[1];
  const Dim hidden = shape_of_rank(call.input(1), 2, "the recurrent weights")[1];
  const int64_t gate_count = activations == 1 ? 1 : static_cast<int64_t>(activations) + 1;
  const Dim width =
      unify(gates[2], hidden * gate_count, "the widths of the input and recurrent weights");
  expect_operand(call, 1, {width, hidden}, "the recurrent weights");
  expect_operand(call, 2, {width}, "the recurrent bias");
  if (call.has(3)) {
    expect_index_dtype(call.input(3));
    unify(shape_of_rank(call.input(3), 1, "the sequence lengths")[0], batch, "the batch sizes");
  }
  expect_operand(call, 4, {batch, hidden}, "the initial hidden state");
  expect_operand(call, 5, {batch, hidden}, "the initial cell state");
  expect_operand(call, 6, {hidden * 3}, "the peepholes");
  expect_wide_floats(call.input(0));
  const Type state(call.input(0).dtype, Shape{batch, hidden});
  return {Type(state.dtype, Shape{gates[0], batch, hidden}), state, state};
}

}  // namespace siskin::shapes
