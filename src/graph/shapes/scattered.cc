#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/indexing.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

/// The shape of what the tuples in operand 1 select from operand 0.
std::optional<Shape> selected_by_tuples(const Call& call, int64_t batch_axes) {
  const Type& x = call.input(0);
  const Type& tuples = call.input(1);
  expect_whole_bytes(x);
  expect_index_dtype(tuples);
  if (!x.shape || !tuples.shape) return std::nullopt;
  const bool has_tuples = batch_axes >= 0 && batch_axes < std::ssize(*tuples.shape);
  if (has_tuples && !tuples.shape->back().known()) return std::nullopt;
  if (!has_tuples || tuples.shape->back().value() > std::ssize(*x.shape) - batch_axes) {
    invalid_model("the indices {} do not fit the data {}", {to_string(tuples), to_string(x)});
  }
  Shape shape = *tuples.shape;
  const auto first_kept = static_cast<ptrdiff_t>(batch_axes + shape.back().value());
  shape.pop_back();
  for (size_t axis = 0; axis < static_cast<size_t>(batch_axes); ++axis) {
    shape[axis] = unify(shape[axis], (*x.shape)[axis], "the batches of data and indices");
  }
  shape.insert(shape.end(), x.shape->begin() + first_kept, x.shape->end());
  return shape;
}

std::optional<Shape> selected_by_elements(const Call& call, int64_t given_axis) {
  const Type& x = call.input(0);
  const Type& indices = call.input(1);
  expect_whole_bytes(x);
  expect_index_dtype(indices);
  if (!x.shape) return indices.shape;
  Shape shape = shape_of_rank(indices, x.shape->size(), "the indices");
  const size_t indexed = resolve_axis(given_axis, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim room = (*x.shape)[axis];
    if (axis != indexed && room.known() && shape[axis].known() &&
        shape[axis].value() > room.value()) {
      invalid_model("the indices {} do not fit the data {}", {to_string(indices), to_string(x)});
    }
  }
  return shape;
}

Types scatter(const Call& call, ScatterKind kind, const std::optional<Shape>& updates) {
  const Type& x = call.input(0);
  expect_same_dtype(x, call.input(2));
  if (kind > ScatterKind::Min || (kind != ScatterKind::Replace && x.dtype == DType::String)) {
    invalid_model("cannot combine the updates of {} in this way", {to_string(x)});
  }
  if (updates) expect_operand(call, 2, *updates, "the updates");
  return one(x.with_shape(x.shape));
}

}  // namespace

Types gather_nd(const Call& call) {
  const int64_t batch_axes = call.attrs<op::GatherND>().batch_axes;
  return one(call.input(0).with_shape(selected_by_tuples(call, batch_axes)));
}

Types gather_elements(const Call& call) {
  const int64_t axis = call.attrs<op::GatherElements>().axis;
  return one(call.input(0).with_shape(selected_by_elements(call, axis)));
}

Types scatter_nd(const Call& call) {
  return scatter(call, call.attrs<op::ScatterND>().kind, selected_by_tuples(call, 0));
}

Types scatter_elements(const Call& call) {
  const auto& attrs = call.attrs<op::ScatterElements>();
  return scatter(call, attrs.kind, selected_by_elements(call, attrs.axis));
}

}  // namespace siskin::shapes
