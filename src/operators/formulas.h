#pragma once

#include <cstdint>

#include "graph/builder.h"

// Formulas over primitives that belong to no dialect. They work where ranks are unknown at load,
// and keep shapes known where they are. A "list" is an int64 tensor of rank 1.

namespace siskin {

/// A float32 constant of rank 1.
Value float_list(Builder& b, const Floats& numbers);
/// Casts a narrow float to float32, and leaves other types alone.
Value widen(Builder& b, Value x);
Value logical_not(Builder& b, Value x);
Value is_nan(Builder& b, Value x);
Value is_finite(Builder& b, Value x);
Value square_root(Builder& b, Value x);

/// 0, 1, … up to but without `count`, as a list.
Value count_to(Builder& b, Value count);
/// The list of `x`'s axes from `first` on.
Value axes_from(Builder& b, Value x, int64_t first);
/// The list of `x`'s dimensions from `first` up to but without `end`.
Value dims_of(Builder& b, Value x, int64_t first, int64_t end = INT64_MAX);
/// A list of one element.
Value product_of(Builder& b, Value list);

/// Shapes a vector so that it broadcasts along an axis of `x`.
Value along_axis(Builder& b, Value vector, Value x, int64_t axis);
/// Each element's coordinate on an axis of `x`, shaped to broadcast against it.
Value coordinates(Builder& b, Value x, int64_t axis);
/// A matrix whose columns are the axes from `axis` on.
Value flatten(Builder& b, Value x, int64_t axis);
Value reverse_axis(Builder& b, Value x, int64_t axis);
/// Moves the first axis to the place `axis`.
Value move_first_axis(Builder& b, Value x, int64_t axis);
/// Pads or crops the end of an axis to a length, which is a list of one. Without `fill`, by zeros.
Value pad_to(Builder& b, Value x, int64_t axis, Value length, Value fill = {});
/// Reshapes to the dimensions `apart`, transposes, and reshapes to `together`.
Value shuffle(Builder& b, Value x, const Values& apart, Ints order, const Values& together);
Value tile(Builder& b, Value x, Value repeats, size_t rank);
/// Cuts `x` into parts whose lengths must add up. The axis and each length are lists of one.
Values split_into(Builder& b, Value x, Value axis, const Values& lengths);

/// Broadcasts indices for some axes against each other, and stacks them along a new last axis.
Value index_tuples(Builder& b, const Values& indices);
/// Gathers from the first axes of `x` at once, given indices for each, which broadcast.
Value gather_at(Builder& b, Value x, const Values& indices);

/// Reduces `x` over a list of axes, and keeps them. An empty list reduces none.
Value reduce_over(Builder& b, ReduceKind kind, Value x, Value axes);
/// The coordinate of the first or last `Min` or `Max` on an axis. NaN beats any number.
Value arg_reduce(Builder& b, ReduceKind kind, Value x, int64_t axis, bool keep_dims,
                 bool last = false);
/// The coordinates [rank, count] of the elements that are not zero.
Value non_zero(Builder& b, Value x);

/// Between [N, C, spatial...] and [N, spatial..., C].
Value channels_last(Builder& b, Value x, size_t rank);
Value channels_first(Builder& b, Value x, size_t rank);

}  // namespace siskin
