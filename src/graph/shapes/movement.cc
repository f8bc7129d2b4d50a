#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "graph/shapes/rules.h"

namespace siskin {
namespace {

SliceAxis slice_axis(size_t axis, Dim dim, int64_t start, int64_t end, int64_t step) {
  if (step == 0) invalid_model("a slice has the step 0");
  step = std::clamp(step, -kMaxTensorBytes, kMaxTensorBytes);
  if (!dim.known()) {
    const bool whole = start == 0 && end >= kMaxTensorBytes && step == 1;
    const Dim bounds = Dim::derived(':', Dim::derived(':', start, end), step);
    return {axis, 0, step, whole ? dim : Dim::derived('s', dim, bounds)};
  }
  const int64_t size = dim.value();
  if (size == 0) return {axis, 0, step, 0};
  const int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
  return {axis, start, step, divide_up(distance, std::abs(step))};
}

/// The result of a primitive whose bounds are not known yet: the axes that it leaves alone are.
Type with_unknown_axes(const Type& x, const std::optional<Ints>& axes) {
  if (!x.shape) return x.with_shape({});
  if (!axes) return x.with_shape(unknown_shape(x.shape->size()));
  Shape shape = *x.shape;
  for (const size_t axis : resolve_axes(*axes, shape.size())) shape[axis] = Dim::unknown();
  return x.with_shape(shape);
}

}  // namespace

std::optional<std::vector<SliceAxis>> slice_axes(const Call& slice) {
  const std::optional<Shape>& shape = slice.input(0).shape;
  const std::optional<Ints> starts = slice.ints(1);
  const std::optional<Ints> ends = slice.ints(2);
  if (!shape || !starts || !ends) return std::nullopt;
  const size_t count = starts->size();
  const std::optional<Ints> axes = slice.ints(3, count_from(0, static_cast<int64_t>(count)));
  const std::optional<Ints> steps = slice.ints(4, Ints(count, 1));
  if (!axes || !steps) return std::nullopt;
  if (ends->size() != count || axes->size() != count || steps->size() != count) {
    invalid_model("a slice's starts, ends, axes and steps differ in length");
  }
  std::vector<SliceAxis> sliced;
  for (const size_t axis : resolve_axes(*axes, shape->size())) {
    const size_t i = sliced.size();
    sliced.push_back(slice_axis(axis, (*shape)[axis], (*starts)[i], (*ends)[i], (*steps)[i]));
  }
  return sliced;
}

std::optional<Ints> pads_of(const Call& pad) {
  const std::optional<Shape>& shape = pad.input(0).shape;
  const std::optional<Ints> given = pad.ints(1);
  if (!shape || !given) return std::nullopt;
  const size_t rank = shape->size();
  const std::optional<Ints> axes = pad.ints(3, count_from(0, static_cast<int64_t>(rank)));
  if (!axes) return std::nullopt;
  if (given->size() != 2 * axes->size()) {
    invalid_model("{} pads are given for {} axes", {given->size(), axes->size()});
  }
  Ints pads(2 * rank);
  size_t i = 0;
  for (const size_t axis : resolve_axes(*axes, rank)) {
    pads[axis] = (*given)[i];
    pads[rank + axis] = (*given)[axes->size() + i++];
  }
  return pads;
}

std::vector<size_t> permutation_of(const op::Transpose& transpose, size_t rank) {
  Ints order = transpose.permutation;
  if (order.empty()) {
    order = count_from(0, static_cast<int64_t>(rank));
    std::ranges::reverse(order);
  }
  if (order.size() != rank) {
    invalid_model("the permutation {} does not fit a tensor of rank {}", {to_string(order), rank});
  }
  return resolve_axes(order, rank);
}

namespace shapes {

Types transpose(const Call& call) {
  const Type& x = call.input(0);
  const auto& attrs = call.attrs<op::Transpose>();
  expect_whole_bytes(x);
  if (!x.shape && attrs.permutation.empty()) return one(x.with_shape({}));
  const Shape from = x.shape ? *x.shape : unknown_shape(attrs.permutation.size());
  Shape shape;
  for (const size_t axis : permutation_of(attrs, from.size())) shape.push_back(from[axis]);
  return one(x.with_shape(shape));
}

Types slice(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  expect_index_list(call.input(1));
  expect_index_list(call.input(2));
  const auto sliced = slice_axes(call);
  if (!sliced) return one(with_unknown_axes(x, call.has(3) ? call.ints(3) : std::nullopt));
  Type result = x.with_shape(x.shape);
  for (const SliceAxis& along : *sliced) (*result.shape)[along.axis] = along.count;
  if (x.elements && x.has_rank(1) && sliced->size() == 1) {
    const SliceAxis& along = sliced->front();
    result.elements.emplace();
    for (int64_t i = 0; i < along.count.value(); ++i) {
      result.elements->push_back((*x.elements)[static_cast<size_t>(along.start + i * along.step)]);
    }
  }
  return one(std::move(result));
}

Types broadcast(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  const std::optional<Shape> target = entries_of(call.input(1));
  if (!x.shape || !target) return one(x.with_shape({}));
  Type result = x.with_shape(broadcast_shapes(*x.shape, *target));
  const int64_t count = result.count().value_or(-1);
  if (x.elements && x.count() == 1 && count >= 0 &&
      count <= static_cast<int64_t>(Type::kMaxElements)) {
    result.elements = Shape(static_cast<size_t>(count), x.elements->front());
  }
  return one(std::move(result));
}

Types concat(const Call& call) {
  Type result = call.input(0).with_shape({});
  expect_whole_bytes(result);
  result.growing = call.input(0).growing;
  Dim length = 0;
  result.elements.emplace();
  for (size_t i = 0; i < call.input_count(); ++i) {
    const Type& part = call.input(i);
    expect_same_dtype(call.input(0), part);
    if (result.elements && part.elements && part.has_rank(1)) {
      result.elements->insert(result.elements->end(), part.elements->begin(), part.elements->end());
    } else {
      result.elements.reset();
    }
    if (!part.shape) {
      length = Dim::unknown();
      continue;
    }
    if (!result.shape) result.shape = part.shape;
    Shape& shape = *result.shape;
    const Shape own = shape_of_rank(part, shape.size(), "each part");
    const size_t axis = resolve_axis(call.attrs<op::Concat>().axis, shape.size());
    length = length + own[axis];
    for (size_t d = 0; d < shape.size(); ++d) {
      if (d != axis) shape[d] = unify(shape[d], own[d], "the parts' other dimensions");
    }
  }
  if (result.shape) {
    (*result.shape)[resolve_axis(call.attrs<op::Concat>().axis, result.shape->size())] = length;
  }
  return one(std::move(result));
}

Types pad(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  expect_index_list(call.input(1));
  if (call.has(2)) {
    expect_same_dtype(x, call.input(2));
    expect_one_element(call.input(2), "the padding value");
  }
  const std::optional<Ints> pads = pads_of(call);
  if (!pads) return one(with_unknown_axes(x, call.has(3) ? call.ints(3) : std::nullopt));
  Shape shape = *x.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = (*pads)[axis];
    const int64_t after = (*pads)[shape.size() + axis];
    const Dim kept = shape[axis] + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
    const bool copies =
        call.attrs<op::Pad>().mode != PadMode::Constant && std::max(before, after) > 0;
    if (kept.known() && kept.value() < (copies ? 1 : 0)) {
      invalid_model("cannot pad {} by {}", {to_string(x), to_string(*pads)});
    }
    shape[axis] = shape[axis] + checked_add(before, after);
  }
  return one(x.with_shape(shape));
}

}  // namespace shapes
}  // namespace siskin
