#include "graph/ops/indexing.h"

#include <cfloat>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "graph/ops/ordering.h"
#include "operators/formulas.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

/// Moves the axes from `middle` up to `end` before those from `first` on.
Value rotate_axes(Builder& b, Value x, size_t rank, size_t first, size_t middle, size_t end) {
  Ints order;
  for (size_t i = 0; i < rank; ++i) {
    const bool moves = i >= first && i < end;
    order.push_back(
        static_cast<int64_t>(moves ? first + (i + middle - 2 * first) % (end - first) : i));
  }
  return b.transpose(x, order);
}

Value gather(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const int64_t given_axis = node.integer("axis", 0);
  const int64_t given_batch = node.integer("batch_dims", 0);
  if (given_batch == 0) return b.gather(x, indices, given_axis);
  const size_t rank = node.rank(x);
  const size_t index_rank = node.rank(indices);
  const size_t axis = resolve_axis(given_axis, rank);
  const size_t batch = resolve_axis(given_batch, given_batch < 0 ? index_rank : index_rank + 1);
  if (batch > axis) invalid_model("it gathers along a batch axis");
  const Value picked =
      b.add(op::GatherND{static_cast<int64_t>(batch)},
            {rotate_axes(b, x, rank, batch, axis, axis + 1), b.unsqueeze(indices, {-1})});
  return rotate_axes(b, picked, rank - 1 + index_rank - batch, batch, index_rank,
                     index_rank + axis - batch);
}

Value gather_nd(Builder& b, BoundNode& node) {
  return b.add(op::GatherND{}, {node.input(0), node.input(1)});
}

Value scatter_nd(Builder& b, BoundNode& node) {
  const Value updates = node.input(1);
  const Value zeros = b.broadcast(b.scalar(0, updates.dtype()), list_input(b, node, 2));
  const ScatterKind kind = updates.dtype() == DType::Bool ? ScatterKind::Max : ScatterKind::Add;
  return b.add(op::ScatterND{kind}, {zeros, node.input(0), updates});
}

Value sparse_to_dense(Builder& b, BoundNode& node) {
  const Value shape = list_input(b, node, 1);
  const Value tuples = b.reshape(node.input(0), b.concat({b.ints({-1}), b.shape_of(shape)}, 0));
  return b.add(op::ScatterND{}, {b.broadcast(b.reshape(node.input(3), Ints{}), shape), tuples,
                                 b.broadcast(node.input(2), b.dim_of(tuples, 0))});
}

/// What a segment without elements gives.
double neutral_of(ScatterKind kind, DType dtype) {
  if (kind == ScatterKind::Max) return is_float(dtype) ? -FLT_MAX : INT32_MIN;
  if (kind == ScatterKind::Min) return is_float(dtype) ? double{FLT_MAX} : INT32_MAX;
  return kind == ScatterKind::Mul ? 1 : 0;
}

Value segments(Builder& b, BoundNode& node) {
  const auto kind = node.variant<ScatterKind>();
  const Value x = node.input(0);
  const Value ids = b.cast(node.input(1), DType::Int64);
  const Value count = node.optional_input(2)
                          ? list_input(b, node, 2)
                          : b.max(b.reduce(ReduceKind::Max, ids, {0}), b.integer(-1)) + 1;
  // A negative id drops its elements, by way of a first row that is cut off.
  const Value rows = b.unsqueeze(b.max(ids, b.integer(-1)) + 1, {-1});
  const Value shape = b.concat({count + 1, dims_of(b, x, static_cast<int64_t>(node.rank(ids)))}, 0);
  const Value start = b.broadcast(b.scalar(neutral_of(kind, x.dtype()), x.dtype()), shape);
  return b.slice(b.add(op::ScatterND{kind}, {start, rows, x}), 0, 1, INT64_MAX);
}

Value dynamic_update_slice(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value update = node.input(1);
  const Value room = b.shape_of(x) - b.shape_of(update);
  const Value starts = b.max(b.min(list_input(b, node, 2), room), b.integer(0));
  // The last axes, as far as the update fills them, need no coordinates.
  auto axes = static_cast<int64_t>(node.rank(x));
  while (axes > 0 && x.dim(axes - 1) == update.dim(axes - 1)) --axes;
  if (axes == 0) return update;
  const Value grid =
      b.broadcast(b.integer(0), b.concat({dims_of(b, update, 0, axes), b.ints({1})}, 0));
  Values tuples;
  for (int64_t axis = 0; axis < axes; ++axis) tuples.push_back(grid + coordinates(b, grid, axis));
  return b.add(op::ScatterND{}, {x, b.concat(tuples, -1) + b.slice(starts, 0, 0, axes), update});
}

Value reverse_sequence(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("seq_dim", 0);
  const Value time = coordinates(b, x, axis);
  const Value lengths = along_axis(b, list_input(b, node, 1), x, node.integer("batch_dim", 0));
  const Value from = b.select(b.less(time, lengths), lengths - 1 - time, time);
  return b.add(op::GatherElements{axis}, {x, b.broadcast(from, b.shape_of(x))});
}

Value one_hot(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis", 0);
  const Value given = b.unsqueeze(b.cast(node.input(0), DType::Int64), {axis});
  const Value classes = along_axis(b, count_to(b, list_input(b, node, 1)), given, axis);
  return b.select(b.equal(given, classes), b.reshape(node.input(2), Ints{}),
                  b.reshape(node.input(3), Ints{}));
}

Value matrix_diag(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value places = count_to(b, b.dim_of(x, -1));
  return b.select(b.equal(places, b.unsqueeze(places, {1})), b.unsqueeze(x, {-1}),
                  b.scalar(0, x.dtype()));
}

Value matrix_set_diag(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value diagonal = node.input(1);
  const Value columns = coordinates(b, x, -1);
  // Columns past the diagonal's end read any element, which is not selected.
  const Value row = b.gather(diagonal, b.min(columns, b.dim_of(diagonal, -1) - 1), -1);
  return b.select(b.equal(columns, coordinates(b, x, -2)), b.unsqueeze(row, {-2}), x);
}

Value where(Builder& b, BoundNode& node) { return b.transpose(non_zero(b, node.input(0)), {1, 0}); }

Value unique(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Values groups = b.add_all(op::Unique{.sorted = false}, {x});
  const Value firsts = b.add(op::Slice{}, {groups[0], b.ints({0}), groups[3]});
  return node.set_outputs({b.gather(x, firsts), as_declared(b, node, groups[1], 1)});
}

Value range(Builder& b, BoundNode& node) { return b.add(op::Iota{}, node.inputs_from(0)); }

Value zeros_like(Builder& b, BoundNode& node) {
  return b.broadcast(b.scalar(0, node.input(0).dtype()), b.shape_of(node.input(0)));
}

Value broadcast_args(Builder& b, BoundNode& node) {
  const Value one = b.broadcast(b.scalar(0, DType::Bool), list_input(b, node, 0));
  return as_declared(b, node, b.shape_of(b.broadcast(one, list_input(b, node, 1))));
}

Value bitcast(Builder& b, BoundNode& node) {
  return b.add(op::Bitcast{node.declared_output(0).dtype}, {node.input(0)});
}

constexpr Operator kTable[] = {
    {"BITCAST", bitcast},
    {"BROADCAST_ARGS", broadcast_args},
    {"DYNAMIC_UPDATE_SLICE", dynamic_update_slice},
    {"GATHER", gather},
    {"GATHER_ND", gather_nd},
    {"MATRIX_DIAG", matrix_diag},
    {"MATRIX_SET_DIAG", matrix_set_diag},
    {"ONE_HOT", one_hot},
    {"RANGE", range},
    {"REVERSE_SEQUENCE", reverse_sequence},
    {"SCATTER_ND", scatter_nd},
    {"SEGMENT_SUM", segments, ScatterKind::Add},
    {"SPARSE_TO_DENSE", sparse_to_dense},
    {"UNIQUE", unique},
    {"UNSORTED_SEGMENT_MAX", segments, ScatterKind::Max},
    {"UNSORTED_SEGMENT_MIN", segments, ScatterKind::Min},
    {"UNSORTED_SEGMENT_PROD", segments, ScatterKind::Mul},
    {"UNSORTED_SEGMENT_SUM", segments, ScatterKind::Add},
    {"WHERE", where},
    {"ZEROS_LIKE", zeros_like},
};

}  // namespace

constinit const Operators kIndexing = kTable;

}  // namespace siskin::tflite
