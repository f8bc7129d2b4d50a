#include "graph/ops/indexing.h"

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value gather(Builder& b, BoundNode& node) {
  return b.gather(node.input(0), node.input(1), node.integer("axis", 0));
}

Value gather_each(Builder& b, BoundNode& node) {
  return b.add(op::GatherElements{node.integer("axis", 0)}, node.inputs_from(0));
}

Value gather_nd(Builder& b, BoundNode& node) {
  return b.add(op::GatherND{node.integer("batch_dims", 0)}, node.inputs_from(0));
}

Value reverse_sequence(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t time_axis = node.integer("time_axis", 0);
  const int64_t batch_axis = node.integer("batch_axis", 1);
  if ((time_axis != 0 && time_axis != 1) || batch_axis != 1 - time_axis) {
    invalid_model("its time and batch axes must be 0 and 1");
  }
  const Value time = b.unsqueeze(count_to(b, b.dim_of(x, time_axis)), {batch_axis});
  const Value batch = b.unsqueeze(count_to(b, b.dim_of(x, batch_axis)), {time_axis});
  const Value lengths = b.unsqueeze(b.reshape(node.input(1), b.dim_of(x, batch_axis)), {time_axis});
  const Value from = b.select(b.less(time, lengths), lengths - 1 - time, time);
  return gather_at(b, x, time_axis == 0 ? Values{from, batch} : Values{batch, from});
}

Value find_non_zero(Builder& b, BoundNode& node) { return non_zero(b, node.input(0)); }

Value compress(Builder& b, BoundNode& node) {
  const Value x = node.has("axis") ? node.input(0) : b.reshape(node.input(0), Ints{-1});
  return b.gather(x, b.squeeze(non_zero(b, node.input(1)), {0}), node.integer("axis", 0));
}

Value one_hot(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis", -1);
  const Value given = b.unsqueeze(b.cast(node.input(0), DType::Int64), {axis});
  const Value depth = b.reshape(b.cast(node.input(1), DType::Int64), Ints{});
  const Value index = b.select(b.less(given, b.integer(0)), given + depth, given);
  const Value hot = b.equal(index, along_axis(b, count_to(b, depth), given, axis));
  const Value off_on = b.reshape(node.input(2), Ints{2});
  return b.select(hot, b.gather(off_on, b.integer(1)), b.gather(off_on, b.integer(0)));
}

/// For each row of a matrix, the column at which it meets diagonal `k`.
Value diagonal_columns(Builder& b, Value x, Value k) {
  return coordinates(b, x, -2) + b.clamp(k, -0x1p32f, 0x1p32f);
}

Value trilu(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value k = node.optional_input(1) ? b.reshape(node.input(1), Ints{}) : b.integer(0);
  // Comparing takes half as long in 32 bits, which hold any column.
  const Value bounded =
      b.min(b.max(diagonal_columns(b, x, k), b.integer(-1)), b.integer(INT32_MAX));
  const Value diagonal = b.cast(bounded, DType::Int32);
  const Value columns = b.cast(coordinates(b, x, -1), DType::Int32);
  const Value dropped =
      node.flag("upper", true) ? b.less(columns, diagonal) : b.less(diagonal, columns);
  return b.select(dropped, b.scalar(0, x.dtype()), x);
}

Value eye_like(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  if (x.rank().value_or(2) != 2) invalid_model("{} is not a matrix", {to_string(x.type())});
  return b.cast(
      b.equal(coordinates(b, x, -1), diagonal_columns(b, x, b.integer(node.integer("k", 0)))),
      node.dtype("dtype", x.dtype()));
}

constexpr Operator kTable[] = {
    {"Compress", compress},  {"EyeLike", eye_like},
    {"Gather", gather},      {"GatherElements", gather_each},
    {"GatherND", gather_nd}, {"NonZero", find_non_zero},
    {"OneHot", one_hot},     {"ReverseSequence", reverse_sequence},
    {"Trilu", trilu},
};

}  // namespace

constinit const Operators kIndexing = kTable;

}  // namespace siskin::onnx
