#include <bit>

#include "base/error.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/quantization.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

/// Beyond any axis, yet small enough for shape arithmetic to follow.
constexpr int64_t kFar = INT32_MAX;

Value identity(Builder& /*b*/, BoundNode& node) { return node.input(0); }

Value reshape(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value shape = node.optional_input(1);
  const Ints& option = node.ints("new_shape");
  if (shape && shape.rank().value_or(1) == 1) return b.reshape(x, list_input(b, node, 1));
  // Old converters wrote the shape of a scalar as [0].
  return b.reshape(x, option == Ints{0} ? Ints() : option);
}

Value squeeze(Builder& b, BoundNode& node) {
  const Ints& axes = node.ints("squeeze_dims");
  return b.reshape(node.input(0), axes.empty() ? Value() : b.ints(axes), ReshapeMode::Squeeze);
}

Value expand_dims(Builder& b, BoundNode& node) {
  return b.reshape(node.input(0), list_input(b, node, 1), ReshapeMode::Unsqueeze);
}

Value transpose(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value order = list_input(b, node, 1);
  if (const std::optional<Ints> known = order.type().ints()) return b.transpose(x, *known);
  // An order that the run decides becomes the place of each element.
  const Value shape = b.shape_of(x);
  const op::Cumulative products_after{.product = true, .exclusive = true, .reverse = true};
  const Value strides = b.gather(b.add(products_after, {shape, b.integer(0)}), order);
  const Value sizes = b.gather(shape, order);
  Value places = b.integer(0);
  for (int64_t axis = 0; axis < length_of(node, order); ++axis) {
    places =
        b.unsqueeze(places, {-1}) + count_to(b, entry(b, sizes, axis)) * entry(b, strides, axis);
  }
  const Value flat = b.reshape(x, Ints{-1});
  return b.gather(flat, b.reshape(b.reshape(places, b.shape_of(flat)), sizes));
}

/// All the inputs, in the output's quantization.
Values parts_of(Builder& b, BoundNode& node) {
  Values parts = node.inputs_from(0);
  const auto& to = node.declared_output(0).quantization;
  for (size_t i = 0; to && i < parts.size(); ++i) {
    const auto& from = node.declared_input(i).quantization;
    if (!from || (from->scales == to->scales && from->zero_points == to->zero_points)) continue;
    parts[i] = quantize(b, real_input(b, node, i), parts[i].dtype(), *to, true);
  }
  return parts;
}

Value concatenation(Builder& b, BoundNode& node) {
  if (node.flag("fused_activation_function")) node.lacks("an activation");
  Values parts = parts_of(b, node);
  for (Value& part : parts) part = part.rank() == 0 ? b.unsqueeze(part, {0}) : part;
  return b.concat(parts, node.integer("axis", 0));
}

Value pack(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis", 0);
  Values parts = parts_of(b, node);
  for (Value& part : parts) part = b.unsqueeze(part, {axis});
  return b.concat(parts, axis);
}

Value unpack(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis", 0);
  Values parts =
      split_into(b, node.input(0), b.ints({axis}), Values(node.output_count(), b.ints({1})));
  for (Value& part : parts) part = b.squeeze(part, {axis});
  return node.set_outputs(parts);
}

Value split(Builder& b, BoundNode& node) {
  const Value x = node.input(1);
  const Value axis = list_input(b, node, 0);
  const Value length = b.gather(b.shape_of(x), axis) / static_cast<double>(node.output_count());
  return node.set_outputs(split_into(b, x, axis, Values(node.output_count(), length)));
}

Value split_v(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value given = list_input(b, node, 1);
  const Value axis = list_input(b, node, 2);
  Values lengths;
  // One length may be -1, for the rest.
  Value rest = b.gather(b.shape_of(x), axis) - 1;
  while (lengths.size() < node.output_count()) {
    lengths.push_back(entry(b, given, std::ssize(lengths)));
    rest = rest - lengths.back();
  }
  for (Value& length : lengths) length = b.select(b.equal(length, b.integer(-1)), rest, length);
  return node.set_outputs(split_into(b, x, axis, lengths));
}

Value slice(Builder& b, BoundNode& node) {
  const Value starts = list_input(b, node, 1);
  const Value sizes = list_input(b, node, 2);
  const Value x = node.input(0);
  const Value to_end = b.equal(sizes, b.integer(-1));
  const Value ends = b.select(to_end, b.integer(kFar), starts + sizes);
  // A slice would clamp a wrong bound, which the reshape refuses.
  return b.reshape(b.add(op::Slice{}, {x, starts, ends}),
                   b.select(to_end, b.shape_of(x) - starts, sizes));
}

/// NumPy's indexing. Each entry of the lists is a range, an index, a new axis or an ellipsis.
Value strided_slice(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value begins = list_input(b, node, 1);
  const Value limits = list_input(b, node, 2);
  const Value strides = list_input(b, node, 3);
  const int64_t count = length_of(node, begins);
  const auto mask = [&](const char* name) { return node.integer(name, 0) & ((1LL << count) - 1); };
  const int64_t ellipsis = mask("ellipsis_mask");
  const int64_t added = mask("new_axis_mask") & ~ellipsis;
  const int64_t dropped = mask("shrink_axis_mask") & ~ellipsis & ~added;
  const int64_t open_start = mask("begin_mask");
  const int64_t open_end = mask("end_mask");
  const bool ends_are_lengths = node.flag("offset");
  if ((ellipsis & (ellipsis - 1)) != 0) invalid_model("it has more than one ellipsis");

  Values starts;
  Values ends;
  Values steps;
  Ints axes;
  Ints old_axes;
  Ints new_axes;
  for (int64_t i = 0, axis = 0, result_axis = 0; i < count; ++i) {
    const auto in = [&](int64_t bits) { return ((bits >> i) & 1) != 0; };
    if (in(ellipsis)) {
      // From here on, axes count from the end.
      axis = i + 1 - count + std::popcount(static_cast<uint64_t>(added >> i));
      result_axis = i + 1 - count + std::popcount(static_cast<uint64_t>(dropped >> i));
      continue;
    }
    if (in(added)) {
      new_axes.push_back(result_axis++);
      continue;
    }
    const Value zero = b.integer(0);
    const Value step = in(dropped) ? b.ints({1}) : entry(b, strides, i);
    const Value forward = b.less(zero, step);
    const Value start =
        in(open_start) ? b.select(forward, zero, b.integer(kFar)) : entry(b, begins, i);
    const Value place = b.select(b.less(start, zero), start + b.dim_of(x, axis), start);
    Value end = entry(b, limits, i);
    if (ends_are_lengths) end = place + end;
    if (in(open_end)) end = b.select(forward, b.integer(kFar), b.integer(-kFar));
    if (in(dropped)) end = b.select(b.equal(start, b.integer(-1)), b.integer(kFar), start + 1);
    // Going backwards from before the first element takes nothing.
    if (forward.type().scalar() != 1 && !in(open_start)) {
      end = b.select(forward, end, b.select(b.less(place, zero), zero, end));
    }
    starts.push_back(start);
    ends.push_back(end);
    steps.push_back(step);
    if (in(dropped)) old_axes.push_back(axis);
    result_axis += in(dropped) ? 0 : 1;
    axes.push_back(axis++);
  }
  Value y = x;
  if (!axes.empty()) {
    y = b.add(op::Slice{},
              {x, b.concat(starts, 0), b.concat(ends, 0), b.ints(axes), b.concat(steps, 0)});
  }
  if (!old_axes.empty()) y = b.squeeze(y, old_axes);
  return new_axes.empty() ? y : b.unsqueeze(y, new_axes);
}

Value reverse(Builder& b, BoundNode& node) {
  const Value axes = list_input(b, node, 1);
  const Value back = axes * 0 - 1;
  return b.add(op::Slice{}, {node.input(0), back, back * kFar, axes, back});
}

/// Turns the pairs [axes, 2] of an input into the pads before each axis, then after each.
Value pads_input(Builder& b, BoundNode& node, size_t index) {
  const Value pairs = list_input(b, node, index);
  return b.concat({b.slice(pairs, 0, 0, kFar, 2), b.slice(pairs, 0, 1, kFar, 2)}, 0);
}

Value pad(Builder& b, BoundNode& node) {
  const Value fill = node.optional_input(2);
  return b.add(op::Pad{},
               {node.input(0), pads_input(b, node, 1), fill ? fill : stored_zero(b, node)});
}

Value mirror_pad(Builder& b, BoundNode& node) {
  return b.add(op::Pad{node.flag("mode") ? PadMode::Symmetric : PadMode::Reflect},
               {node.input(0), pads_input(b, node, 1)});
}

Value dilate(Builder& b, BoundNode& node) {
  Value x = node.input(0);
  const Value dilations = list_input(b, node, 1);
  for (int64_t axis = 0; axis < length_of(node, dilations); ++axis) {
    const Value step = entry(b, dilations, axis);
    const Value places = count_to(b, (b.dim_of(x, axis) - 1) * step + 1);
    // The holes read an element that is put after the last.
    x = b.add(op::Pad{}, {x, b.ints({0, 1}), node.input(2), b.ints({axis})});
    const Value from = places / step;
    x = b.gather(x, b.select(b.equal(from * step, places), from, b.integer(-1)), axis);
  }
  return x;
}

Value repeat(Builder& b, BoundNode& node) {
  const Value repeats = list_input(b, node, 1);
  return tile(b, node.input(0), repeats, static_cast<size_t>(length_of(node, repeats)));
}

Value broadcast_to(Builder& b, BoundNode& node) {
  return b.broadcast(node.input(0), list_input(b, node, 1));
}

Value fill(Builder& b, BoundNode& node) {
  return b.broadcast(node.input(1), list_input(b, node, 0));
}

Value shape(Builder& b, BoundNode& node) { return as_declared(b, node, b.shape_of(node.input(0))); }

Value rank(Builder& b, BoundNode& node) {
  return as_declared(b, node, b.reshape(b.rank_of(node.input(0)), Ints{}));
}

Value move_depth(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t size = node.integer("block_size", 0);
  if (size < 1) invalid_model("it has the block size {}", {size});
  const Value s = b.ints({size});
  const Value n = b.dim_of(x, 0);
  const Value h = b.dim_of(x, 1);
  const Value w = b.dim_of(x, 2);
  const Value c = b.dim_of(x, 3);
  const Ints order{0, 1, 3, 2, 4, 5};
  if (node.variant<bool>()) {
    return shuffle(b, x, {n, h / s, s, w / s, s, c}, order, {n, h / s, w / s, c * s * s});
  }
  return shuffle(b, x, {n, h, w, s, s, c / s / s}, order, {n, h * s, w * s, c / s / s});
}

/// The batch is [block..., N]. One spatial axis counts as two, of which the second has size 1.
Value move_batch(Builder& b, BoundNode& node) {
  const bool to_batch = node.variant<bool>();
  const Value block = list_input(b, node, 1);
  const int64_t count = length_of(node, block);
  if (count != 1 && count != 2) node.lacks(format("blocks over {} axes", {count}));
  const Value pads = pads_input(b, node, 2);
  const Value axes = b.ints(count_from(1, count + 1));
  Value x = node.input(0);
  if (to_batch) x = b.add(op::Pad{}, {x, pads, stored_zero(b, node), axes});
  if (count == 1) x = b.unsqueeze(x, {2});
  const Value s = entry(b, block, 0);
  const Value t = count == 1 ? b.ints({1}) : entry(b, block, 1);
  const Value n = b.dim_of(x, 0);
  const Value h = b.dim_of(x, 1);
  const Value w = b.dim_of(x, 2);
  const Value c = b.dim_of(x, 3);
  x = to_batch ? shuffle(b, x, {n, h / s, s, w / t, t, c}, {2, 4, 0, 1, 3, 5},
                         {n * s * t, h / s, w / t, c})
               : shuffle(b, x, {s, t, n / s / t, h, w, c}, {2, 3, 0, 4, 1, 5},
                         {n / s / t, h * s, w * t, c});
  if (count == 1) x = b.squeeze(x, {2});
  return to_batch ? x : b.add(op::Pad{}, {x, pads * -1, {}, axes});
}

constexpr Operator kTable[] = {
    {"BATCH_TO_SPACE_ND", move_batch, false},
    {"BROADCAST_TO", broadcast_to},
    {"CONCATENATION", concatenation},
    {"DENSIFY", identity},
    {"DEPTH_TO_SPACE", move_depth, false},
    {"DILATE", dilate},
    {"EXPAND_DIMS", expand_dims},
    {"FILL", fill},
    {"MIRROR_PAD", mirror_pad},
    {"PACK", pack},
    {"PAD", pad},
    {"PADV2", pad},
    {"RANK", rank},
    {"RESHAPE", reshape},
    {"REVERSE_V2", reverse},
    {"SHAPE", shape},
    {"SLICE", slice},
    {"SPACE_TO_BATCH_ND", move_batch, true},
    {"SPACE_TO_DEPTH", move_depth, true},
    {"SPLIT", split},
    {"SPLIT_V", split_v},
    {"SQUEEZE", squeeze},
    {"STRIDED_SLICE", strided_slice},
    {"TILE", repeat},
    {"TRANSPOSE", transpose},
    {"UNPACK", unpack},
};

}  // namespace

constinit const Operators kMovement = kTable;

}  // namespace siskin::tflite
