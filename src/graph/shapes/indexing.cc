#include "base/error.h"
#include "graph/axes.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

std::optional<Shape> gathered_elements(const Type& x, const Type& indices) {
  const std::optional<Ints> places = indices.ints();
  if (!x.elements || !x.has_rank(1) || !places) return std::nullopt;
  const auto size = std::ssize(*x.elements);
  Shape elements;
  for (const int64_t place : *places) {
    if (place < -size || place >= size) return std::nullopt;
    elements.push_back((*x.elements)[static_cast<size_t>(place < 0 ? place + size : place)]);
  }
  return elements;
}

}  // namespace

Types gather(const Call& call) {
  const Type& x = call.input(0);
  const Type& indices = call.input(1);
  expect_whole_bytes(x);
  expect_index_dtype(indices);
  if (!x.shape || !indices.shape) return one(x.with_shape({}));
  Shape shape = *x.shape;
  const auto axis =
      static_cast<ptrdiff_t>(resolve_axis(call.attrs<op::Gather>().axis, shape.size()));
  shape.insert(shape.erase(shape.begin() + axis), indices.shape->begin(), indices.shape->end());
  Type result = x.with_shape(shape);
  result.elements = gathered_elements(x, indices);
  return one(std::move(result));
}

Types non_zero(const Call& call) {
  const Type& mask = call.input(0);
  if (mask.dtype != DType::Bool)
    invalid_model("the mask must be bool, but is {}", {to_string(mask)});
  expect_one_element(call.input(1), "the count");
  const std::optional<Ints> count = call.ints(1);
  return one(Type(DType::Int64, Shape{mask.shape ? std::ssize(*mask.shape) : Dim::unknown(),
                                      count ? count->front() : Dim::unknown()}));
}

}  // namespace siskin::shapes
