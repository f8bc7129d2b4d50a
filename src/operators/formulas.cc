#include "operators/formulas.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "graph/axes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/ordering.h"

namespace siskin {

Value float_list(Builder& b, const Floats& numbers) {
  const Tensor tensor = Tensor::allocate(DType::Float32, {std::ssize(numbers)});
  std::ranges::copy(numbers, tensor.as<float>().begin());
  return b.constant(tensor);
}

Value widen(Builder& b, Value x) {
  return is_narrow_float(x.dtype()) ? b.cast(x, DType::Float32) : x;
}

Value logical_not(Builder& b, Value x) { return b.unary(UnaryKind::Not, x); }

Value is_nan(Builder& b, Value x) {
  return logical_not(b, b.compare(CompareKind::LessOrEqual, x, x));
}

Value is_finite(Builder& b, Value x) {
  return b.less(b.unary(UnaryKind::Abs, x), b.scalar(INFINITY, x.dtype()));
}

Value square_root(Builder& b, Value x) { return b.unary(UnaryKind::Sqrt, x); }

Value count_to(Builder& b, Value count) {
  return b.add(op::Iota{}, {b.integer(0), count, b.integer(1)});
}

Value axes_from(Builder& b, Value x, int64_t first) {
  if (const auto rank = x.rank()) {
    const auto end = static_cast<int64_t>(*rank);
    return b.ints(
        count_from(std::min(first < 0 ? std::max<int64_t>(first + end, 0) : first, end), end));
  }
  return b.slice(count_to(b, b.rank_of(x)), 0, first, INT64_MAX);
}

Value dims_of(Builder& b, Value x, int64_t first, int64_t end) {
  return b.slice(b.shape_of(x), 0, first, end);
}

Value product_of(Builder& b, Value list) {
  // Shape rules follow the elements through a product, but not through a reduction.
  if (!list.type().elements) return b.reduce(ReduceKind::Product, list, {0});
  Value result = b.ints({1});
  for (int64_t i = 0; i < *list.type().count(); ++i) result = result * b.gather(list, b.ints({i}));
  return result;
}

Value along_axis(Builder& b, Value vector, Value x, int64_t axis) {
  if (axis < 0 || x.rank()) {
    const size_t rank = x.rank().value_or(kMaxRank);
    // A vector has one channel, though no axis for it.
    Ints shape(rank == 1 ? 1 : rank - resolve_axis(axis, rank), 1);
    shape[0] = -1;
    return b.reshape(vector, shape);
  }
  const Value ones = b.broadcast(b.integer(1), b.shape_of(dims_of(b, x, checked_add(axis, 1))));
  return b.reshape(vector, b.concat({b.ints({-1}), ones}, 0));
}

Value coordinates(Builder& b, Value x, int64_t axis) {
  return along_axis(b, count_to(b, b.dim_of(x, axis)), x, axis);
}

Value flatten(Builder& b, Value x, int64_t axis) {
  if (x.rank() && axis != static_cast<int64_t>(*x.rank())) resolve_axis(axis, *x.rank());
  const Value rows = product_of(b, dims_of(b, x, 0, axis));
  return b.reshape(x, b.concat({rows, product_of(b, dims_of(b, x, axis))}, 0));
}

Value reverse_axis(Builder& b, Value x, int64_t axis) {
  return b.slice(x, axis, -1, INT64_MIN, -1);
}

Value move_first_axis(Builder& b, Value x, int64_t axis) {
  if (axis == 0) return x;
  if (const std::optional<size_t> rank = x.rank()) {
    Ints order = count_from(1, static_cast<int64_t>(*rank));
    order.insert(order.begin() + static_cast<ptrdiff_t>(resolve_axis(axis, *rank)), 0);
    return b.transpose(x, order);
  }
  const int64_t cut = axis == -1 ? INT64_MAX : checked_add(axis, 1);
  const Value first = b.dim_of(x, 0);
  const Value before = dims_of(b, x, 1, cut);
  const Value after = dims_of(b, x, cut);
  const Value blocks =
      b.reshape(x, b.concat({first, product_of(b, before), product_of(b, after)}, 0));
  return b.reshape(b.transpose(blocks, {1, 0, 2}), b.concat({before, first, after}, 0));
}

Value pad_to(Builder& b, Value x, int64_t axis, Value length, Value fill) {
  const Value pads = b.concat({b.ints({0}), length - b.dim_of(x, axis)}, 0);
  return b.add(op::Pad{}, {x, pads, fill, b.ints({axis})});
}

Value shuffle(Builder& b, Value x, const Values& apart, Ints order, const Values& together) {
  return b.reshape(b.transpose(b.reshape(x, b.concat(apart, 0)), std::move(order)),
                   b.concat(together, 0));
}

Value tile(Builder& b, Value x, Value repeats, size_t rank) {
  if (rank == 0) return x;
  // Each axis gets a new one before it, along which it is repeated.
  const Value counts = b.reshape(repeats, Ints{static_cast<int64_t>(rank)});
  Ints new_axes;
  Values spread;
  for (int64_t axis = 0; axis < static_cast<int64_t>(rank); ++axis) {
    new_axes.push_back(2 * axis);
    spread.push_back(b.gather(counts, b.ints({axis})));
    spread.push_back(b.ints({1}));
  }
  const Value repeated = b.broadcast(b.unsqueeze(x, new_axes), b.concat(spread, 0));
  return b.reshape(repeated, b.shape_of(x) * counts);
}

Values split_into(Builder& b, Value x, Value axis, const Values& lengths) {
  const Value total = b.gather(b.shape_of(x), axis);
  Values bounds{b.ints({0})};
  Value fits = b.ints({1});
  const auto require = [&](Value condition) { fits = fits * b.cast(condition, DType::Int64); };
  for (const Value length : lengths) {
    require(b.less(b.integer(-1), length));
    bounds.push_back(bounds.back() + length);
  }
  require(b.equal(bounds.back(), total));
  const std::optional<double> known_to_fit = fits.type().scalar();
  if (known_to_fit == 0) {
    invalid_model("its parts do not add up to the axis {} of {}",
                  {to_string(axis.type().ints().value_or(Ints())), to_string(x.type())});
  }
  // A slice would clamp a wrong bound. Reshaping one to [0] fails the run instead.
  if (!known_to_fit) bounds.back() = b.reshape(bounds.back(), fits);
  Values parts;
  for (size_t i = 1; i < bounds.size(); ++i) {
    parts.push_back(b.add(op::Slice{}, {x, bounds[i - 1], bounds[i], axis}));
  }
  return parts;
}

Value index_tuples(Builder& b, const Values& indices) {
  Value zeros = b.integer(0);
  for (const Value index : indices) zeros = b.broadcast(zeros, b.shape_of(index));
  Values parts;
  for (const Value index : indices) {
    parts.push_back(b.unsqueeze(b.broadcast(b.cast(index, DType::Int64), b.shape_of(zeros)), {-1}));
  }
  return b.concat(parts, -1);
}

Value gather_at(Builder& b, Value x, const Values& indices) {
  return b.add(op::GatherND{}, {x, index_tuples(b, indices)});
}

Value reduce_over(Builder& b, ReduceKind kind, Value x, Value axes) {
  return b.add(op::Reduce{.kind = kind, .empty_axes_keep_all = true}, {x, axes});
}

Value arg_reduce(Builder& b, ReduceKind kind, Value x, int64_t axis, bool keep_dims, bool last) {
  return b.add(op::ArgReduce{axis, kind == ReduceKind::Max, keep_dims, last}, {x});
}

Value non_zero(Builder& b, Value x) {
  const Value mask = b.cast(x, DType::Bool);
  const Value count = b.add(op::Reduce{.keep_dims = false}, {b.cast(mask, DType::Int64)});
  return b.add(op::NonZero{}, {mask, count});
}

Value channels_last(Builder& b, Value x, size_t rank) {
  if (rank < 3) invalid_model("{} has no spatial axes", {to_string(x.type())});
  return b.transpose(x, to_channels_last(rank));
}

Value channels_first(Builder& b, Value x, size_t rank) {
  return b.transpose(x, to_channels_first(rank));
}

}  // namespace siskin
