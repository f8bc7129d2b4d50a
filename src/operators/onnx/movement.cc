#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value identity(Builder& /*b*/, BoundNode& node) { return node.input(0); }

Value reshape(Builder& b, BoundNode& node) {
  return b.reshape(node.input(0), node.version() < 5 ? b.ints(node.ints("shape")) : node.input(1),
                   node.flag("allowzero") ? ReshapeMode::Exact : ReshapeMode::CopyZeros);
}

Value change_unit_axes(Builder& b, BoundNode& node) {
  const auto mode = node.variant<ReshapeMode>();
  const Value axes = list_operand(b, node, "axes", 1, 13);
  if (!axes && mode == ReshapeMode::Unsqueeze) invalid_model("it has no axes");
  return b.reshape(node.input(0), axes, mode);
}

Value to_matrix(Builder& b, BoundNode& node) {
  return flatten(b, node.input(0), node.integer("axis", 1));
}

Value transpose(Builder& b, BoundNode& node) {
  return b.transpose(node.input(0), node.ints("perm"));
}

Value slice(Builder& b, BoundNode& node) {
  return b.add(op::Slice{}, {node.input(0), list_operand(b, node, "starts", 1, 10),
                             list_operand(b, node, "ends", 2, 10),
                             list_operand(b, node, "axes", 3, 10), node.optional_input(4)});
}

/// The length of each part, as a list of one element.
Values split_lengths(Builder& b, BoundNode& node, Value total) {
  const auto count = static_cast<int64_t>(node.output_count());
  const Value given = list_operand(b, node, "split", 1, 13);
  const int64_t listed = given ? given.type().count().value_or(count) : 0;
  if (node.integer("num_outputs", count) != count || (listed != 0 && listed != count)) {
    invalid_model("its parts do not match its {} outputs", {count});
  }
  if (listed == 0) {
    // From opset 18, the last part may be shorter than the rest.
    const auto parts = static_cast<double>(count);
    const bool even = node.version() < 18;
    Values lengths(node.output_count(), (even ? total : total + (parts - 1)) / parts);
    if (!even) lengths.back() = total - lengths[0] * (parts - 1);
    return lengths;
  }
  // Shape rules follow only short lists, so a constant one is taken apart here.
  const std::optional<Tensor> constant = given.type().constant();
  const Ints known = constant ? constant->to_ints() : Ints();
  Values lengths;
  for (int64_t i = 0; i < count; ++i) {
    lengths.push_back(constant ? b.ints({known[static_cast<size_t>(i)]})
                               : b.gather(given, b.ints({i})));
  }
  return lengths;
}

Value split(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  const Values lengths = split_lengths(b, node, b.dim_of(x, axis));
  return node.set_outputs(split_into(b, x, b.ints({axis}), lengths));
}

Value concat(Builder& b, BoundNode& node) {
  return b.concat(node.inputs_from(0),
                  node.version() < 4 ? node.integer("axis", 1) : node.integer("axis"));
}

Value pad(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const op::Pad attrs{static_cast<PadMode>(node.choice("mode", "constant reflect edge wrap"))};
  if (node.version() >= 11) {
    const Value fill = node.optional_input(2);
    const bool has_fill = fill && fill.type().count() != 0;
    return b.add(attrs, {x, node.input(1), has_fill ? fill : Value(), node.optional_input(3)});
  }
  return b.add(attrs, {x, b.ints(node.ints(node.version() < 2 ? "paddings" : "pads")),
                       b.scalar(node.number("value", 0), x.dtype())});
}

Value center_crop_pad(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value axes = node.has("axes") ? b.ints(node.ints("axes")) : axes_from(b, x, 0);
  const Value growth = b.cast(node.input(1), DType::Int64) - b.gather(b.shape_of(x), axes);
  const Value before = growth / 2;
  return b.add(op::Pad{}, {x, b.concat({before, growth - before}, 0), {}, axes});
}

Value expand(Builder& b, BoundNode& node) { return b.broadcast(node.input(0), node.input(1)); }

Value repeat(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value repeats = node.input(1);
  const std::optional<int64_t> count = repeats.type().count();
  return tile(b, x, repeats,
              !x.rank() && count && *count < 64 ? static_cast<size_t>(*count) : node.rank(x));
}

/// Moves square blocks between the two spatial axes and the channels.
Value move_blocks(Builder& b, BoundNode& node, bool to_space) {
  const Value x = node.input(0);
  const int64_t size = node.integer("blocksize");
  if (size < 1 || x.rank().value_or(4) != 4) {
    invalid_model("{} has no blocks of size {}", {to_string(x.type()), size});
  }
  const Value s = b.ints({size});
  const Value n = b.dim_of(x, 0);
  const Value c = b.dim_of(x, 1);
  const Value h = b.dim_of(x, 2);
  const Value w = b.dim_of(x, 3);
  if (!to_space)
    return shuffle(b, x, {n, c, h / s, s, w / s, s}, {0, 3, 5, 1, 2, 4},
                   {n, c * s * s, h / s, w / s});
  const Value depth = c / s / s;
  const Values result{n, depth, h * s, w * s};
  return node.choice("mode", "DCR CRD") == 0
             ? shuffle(b, x, {n, s, s, depth, h, w}, {0, 3, 4, 1, 5, 2}, result)
             : shuffle(b, x, {n, depth, s, s, h, w}, {0, 1, 4, 2, 5, 3}, result);
}

Value depth_to_space(Builder& b, BoundNode& node) { return move_blocks(b, node, true); }

Value space_to_depth(Builder& b, BoundNode& node) { return move_blocks(b, node, false); }

constexpr Operator kTable[] = {
    {"CenterCropPad", center_crop_pad},
    {"Concat", concat},
    {"DepthToSpace", depth_to_space},
    {"Expand", expand},
    {"Flatten", to_matrix},
    {"Identity", identity},
    {"Pad", pad},
    {"Reshape", reshape},
    {"Slice", slice},
    {"SpaceToDepth", space_to_depth},
    {"Split", split},
    {"Squeeze", change_unit_axes, ReshapeMode::Squeeze},
    {"Tile", repeat},
    {"Transpose", transpose},
    {"Unsqueeze", change_unit_axes, ReshapeMode::Unsqueeze},
};

}  // namespace

constinit const Operators kMovement = kTable;

}  // namespace siskin::onnx
