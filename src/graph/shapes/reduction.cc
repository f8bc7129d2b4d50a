#include "base/error.h"
#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "graph/shapes/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin {

std::optional<std::vector<bool>> reduced_axes(const Call& reduce) {
  const std::optional<Shape>& shape = reduce.input(0).shape;
  const std::optional<Ints> axes = reduce.ints(1);
  if (!shape || !axes) return std::nullopt;
  const bool all = axes->empty() && !reduce.attrs<op::Reduce>().empty_axes_keep_all;
  std::vector<bool> reduced(shape->size(), all);
  for (const int64_t axis : *axes) reduced[resolve_axis(axis, shape->size())] = true;
  return reduced;
}

namespace shapes {

Types reduce(const Call& call) {
  const Type& x = call.input(0);
  const auto& attrs = call.attrs<op::Reduce>();
  if (x.dtype == DType::String) invalid_model("cannot reduce strings");
  const auto reduced = reduced_axes(call);
  if (!reduced) {
    if (x.shape && attrs.keep_dims) return one(Type(x.dtype, unknown_shape(x.shape->size())));
    const bool to_scalar = !call.has(1) && !attrs.keep_dims && !attrs.empty_axes_keep_all;
    return one(to_scalar ? Type(x.dtype, Shape()) : Type(x.dtype));
  }
  Shape shape;
  for (size_t axis = 0; axis < reduced->size(); ++axis) {
    if (!(*reduced)[axis] || attrs.keep_dims)
      shape.push_back((*reduced)[axis] ? 1 : (*x.shape)[axis]);
  }
  return one(Type(x.dtype, shape));
}

Types softmax(const Call& call) {
  const Type& x = call.input(0);
  expect_wide_floats(x);
  if (x.shape) resolve_axis(call.attrs<op::Softmax>().axis, x.shape->size());
  return one(x.with_shape(x.shape));
}

Types normalize(const Call& call) {
  const Type& x = call.input(0);
  expect_wide_floats(x);
  Dim length = Dim::unknown();
  if (x.shape) {
    const size_t axis = resolve_axis(call.attrs<op::Normalize>().axis, x.shape->size());
    length = product(std::span(*x.shape).subspan(axis));
  }
  for (size_t i = 1; i < 3; ++i) {
    if (!call.has(i)) continue;
    expect_same_dtype(x, call.input(i));
    if (const auto count = call.input(i).count()) {
      unify(length, *count, "the lengths of the normalized axes and of their scale or bias");
    }
  }
  return one(x.with_shape(x.shape));
}

}  // namespace shapes
}  // namespace siskin
