#include <algorithm>

#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/quantization.h"
#include "optimize/rewrites.h"

// op(transpose(x)) becomes transpose(op(x)). Lowering puts each convolution between two transposes;
// the second sinks until it meets the next convolution's first, and the two cancel.

namespace siskin::rewrites {
namespace {

using patterns::NodeCall;

struct Transposed {
  Value source;
  /// The result's axis i is the source's axis `order[i]`.
  Ints order;

  explicit operator bool() const { return static_cast<bool>(source); }
  [[nodiscard]] int64_t source_axis(int64_t axis) const {
    return order[resolve_axis(axis, order.size())];
  }
  [[nodiscard]] Ints source_axes(Ints axes) const {
    for (int64_t& axis : axes) axis = source_axis(axis);
    return axes;
  }
  [[nodiscard]] bool is_channels_first() const {
    return order.size() > 2 && order == to_channels_first(order.size());
  }
};

Transposed transposed(Value value) {
  const Node* node = value.produced_by(Op::Transpose);
  if (!node || !node->input(0).rank() || value.rank() < 2) return {};
  const std::vector<size_t> order = permutation_of(node->attrs<op::Transpose>(), *value.rank());
  return {node->input(0), Ints(order.begin(), order.end())};
}

/// A transpose with several users is copied for each, which pays only if the copies will cancel.
Transposed sinkable(Value value) {
  const Transposed match = transposed(value);
  return match && (value.has_one_use() || match.is_channels_first()) ? match : Transposed();
}

/// The axes that are not of size 1, counted from the end of a tensor of rank `rank`.
Ints long_axes(Value value, size_t rank) {
  Ints axes;
  const Shape& shape = *value.type().shape;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) axes.push_back(static_cast<int64_t>(rank - shape.size() + i));
  }
  return axes;
}

/// Whether the operand has the source's layout for nothing: by a fold, or by a reshape.
bool turns_freely(Value value, const Transposed& like) {
  return value.is_constant() ||
         std::ranges::is_sorted(like.source_axes(long_axes(value, like.order.size())));
}

/// An operand in the layout of `like`'s source.
Value turned(Builder& b, Value value, const Transposed& like) {
  if (const Transposed own = transposed(value); own.order == like.order) return own.source;
  if (value.rank() == 0) return value;
  const auto rank = std::ssize(like.order);
  const auto missing = rank - static_cast<int64_t>(*value.rank());
  const Ints axes = long_axes(value, like.order.size());
  const Ints targets = like.source_axes(axes);
  if (missing > 0) value = b.unsqueeze(value, count_from(0, missing));
  if (!std::ranges::is_sorted(targets)) return b.transpose(value, inverse_permutation(like.order));
  const auto all_but = [&](const Ints& kept) {
    Ints rest = count_from(0, rank);
    std::erase_if(rest, [&](int64_t axis) { return std::ranges::find(kept, axis) != kept.end(); });
    return rest;
  };
  return b.unsqueeze(b.squeeze(value, all_but(axes)), all_but(targets));
}

/// The transpose among the operands that is worth sinking, and the operands in its source's layout.
Transposed turn_operands(Builder& b, const Node& node, Values& operands) {
  Transposed like;
  for (const Value input : node.inputs()) {
    const Transposed match = sinkable(input);
    if (match && input.rank() == node.output().rank() && (!like || match.is_channels_first()))
      like = match;
  }
  if (!like) return {};
  int saved = 0;
  int added = 0;
  for (const Value input : node.inputs()) {
    if (!input.rank()) return {};
    if (transposed(input).order == like.order) {
      ++saved;
    } else if (!turns_freely(input, like)) {
      ++added;
    }
  }
  // A transpose that is its own inverse would come straight back.
  const bool is_layout = like.is_channels_first() && like.order.size() > 3;
  if (added > (is_layout ? saved : 0)) return {};
  for (const Value input : node.inputs()) operands.push_back(turned(b, input, like));
  return like;
}

/// The operand that lists a node's axes, which stands for the first `count` where it is absent.
Value source_axes_of(Builder& b, const Transposed& like, Value axes, std::optional<int64_t> count) {
  const std::optional<Ints> listed = axes    ? axes.type().ints()
                                     : count ? std::optional(count_from(0, *count))
                                             : std::nullopt;
  return listed ? b.ints(like.source_axes(*listed)) : Value();
}

Value sink_through_reduce(Builder& b, const Node& reduce, const Transposed& like) {
  const auto reduced = reduced_axes(NodeCall(reduce));
  if (!reduced) return {};
  op::Reduce attrs = reduce.attrs<op::Reduce>();
  attrs.empty_axes_keep_all = true;
  Ints axes;
  Ints order;
  for (size_t axis = 0; axis < reduced->size(); ++axis) {
    if ((*reduced)[axis]) axes.push_back(like.order[axis]);
    if (!(*reduced)[axis] || attrs.keep_dims) order.push_back(like.order[axis]);
  }
  for (int64_t& axis : order) {
    if (!attrs.keep_dims)
      axis -= std::ranges::count_if(axes, [&](int64_t gone) { return gone < axis; });
  }
  return b.transpose(b.add(attrs, {like.source, b.ints(axes)}), order);
}

}  // namespace

Value sink_through_elementwise(Builder& b, const Node& node) {
  // The builder moves values before it rounds them, so it would put the transpose back.
  if (node.op() == Op::Cast && node.attrs<op::Cast>().incidental) return {};
  Values operands;
  const Transposed like = turn_operands(b, node, operands);
  return like && size_of(node.output().dtype()) > 0
             ? b.transpose(b.add(node.attrs(), operands), like.order)
             : Value();
}

Value sink_through_quantization(Builder& b, const Node& node) {
  const Transposed like = sinkable(node.input(0));
  if (!like || size_of(node.output().dtype()) == 0) return {};
  Attrs attrs = node.attrs();
  if (node.op() != Op::Lookup && !patterns::is_per_tensor(node)) {
    if (node.op() != Op::Dequantize || node.attrs<op::Dequantize>().block != 0) return {};
    attrs = op::Dequantize{like.source_axis(node.attrs<op::Dequantize>().axis)};
  }
  Values operands = node.inputs();
  operands[0] = like.source;
  return b.transpose(b.add(attrs, operands), like.order);
}

Value sink_through_concat(Builder& b, const Node& concat) {
  Values operands;
  const Transposed like = turn_operands(b, concat, operands);
  return like ? b.transpose(b.concat(operands, like.source_axis(concat.attrs<op::Concat>().axis)),
                            like.order)
              : Value();
}

Value sink_through_axes(Builder& b, const Node& node) {
  const Transposed like = sinkable(node.input(0));
  if (!like) return {};
  if (node.op() == Op::Reduce) return sink_through_reduce(b, node, like);
  const auto rank = std::ssize(like.order);
  Attrs attrs = node.attrs();
  Values operands = node.inputs();
  operands[0] = like.source;
  if (node.op() == Op::Softmax) {
    op::Softmax softmax = node.attrs<op::Softmax>();
    // It is fastest along the last axis.
    if (like.source_axis(softmax.axis) == like.order.back() && like.order.back() != rank - 1)
      return {};
    softmax.axis = like.source_axis(softmax.axis);
    attrs = softmax;
  } else if (node.op() == Op::Resize) {
    op::Resize resize = node.attrs<op::Resize>();
    resize.axes = resize.axes.empty() ? like.order : like.source_axes(resize.axes);
    attrs = resize;
  } else {
    // A slice and a pad both list their axes in operand 3.
    operands.resize(std::max<size_t>(operands.size(), 4));
    operands[3] = source_axes_of(b, like, operands[3],
                                 node.op() == Op::Pad ? rank : operands[1].type().count());
    if (!operands[3]) return {};
  }
  return b.transpose(b.add(attrs, operands), like.order);
}

Value sink_through_dim_values(Builder& b, const Node& node) {
  const Transposed like = transposed(node.input(0));
  return like ? b.gather(b.shape_of(like.source), b.ints(like.order)) : Value();
}

}  // namespace siskin::rewrites
