#include "graph/ops/ordering.h"

#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/shapes/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

Types arg_reduce(const Call& call) {
  const Type& x = call.input(0);
  const auto& attrs = call.attrs<op::ArgReduce>();
  expect_numbers(x);
  if (!x.shape) return one(Type(DType::Int64));
  Shape shape = *x.shape;
  const size_t axis = resolve_axis(attrs.axis, shape.size());
  const Dim length = std::exchange(shape[axis], 1);
  if (length == 0 && product(shape).known() && product(shape) != 0) {
    invalid_model("the empty axis of {} has no extreme", {to_string(x)});
  }
  if (!attrs.keep_dims) shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
  return one(Type(DType::Int64, shape));
}

Types top_k(const Call& call) {
  const Type& x = call.input(0);
  expect_numbers(x);
  const Dim k = single_integer(call, 1, "k");
  std::optional<Shape> shape = x.shape;
  if (shape) {
    Dim& length = (*shape)[resolve_axis(call.attrs<op::TopK>().axis, shape->size())];
    if (k.known() && length.known() && k.value() > length.value()) {
      invalid_model("cannot take the top {} of {} elements", {k.value(), length.value()});
    }
    length = k;
  }
  Types results = one(x.with_shape(shape));
  results.push_back(Type(DType::Int64, shape));
  return results;
}

Types unique(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  const Dim slices = x.shape ? (*x.shape)[resolve_axis(0, x.shape->size())] : Dim::unknown();
  Types results;
  for (const Dim size : {slices, slices, slices, Dim(1)}) {
    results.push_back(Type(DType::Int64, Shape{size}));
  }
  return results;
}

Types nms(const Call& call) {
  if (call.input(0).dtype != DType::Float32) {
    invalid_model("the boxes must be float32, but are {}", {to_string(call.input(0))});
  }
  expect_same_dtype(call.input(0), call.input(1));
  const Shape scores = shape_of_rank(call.input(1), 3, "the scores");
  expect_operand(call, 0, {scores[0], scores[2], 4}, "the boxes");
  const Dim most = single_integer(call, 2, "the limit on boxes");
  for (size_t i = 3; i < 6; ++i) {
    if (i > 3 && !call.has(i)) continue;
    expect_same_dtype(call.input(0), call.input(i));
    expect_one_element(call.input(i), "a threshold");
  }
  const Dim each = most.known() && scores[2].known()
                       ? std::clamp<int64_t>(most.value(), 0, scores[2].value())
                       : Dim::unknown();
  const Dim rows = scores[0] * scores[1] * each;
  Types results = one(Type(DType::Int64, Shape{rows, 3}));
  results.push_back(Type(DType::Float32, Shape{rows}));
  results.push_back(Type(DType::Int64, Shape{Dim(1)}));
  return results;
}

}  // namespace siskin::shapes
