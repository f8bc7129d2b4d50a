#include <algorithm>

#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/rewrites.h"

namespace siskin::rewrites {

Value drop_if_shape_is_kept(Builder& /*b*/, const Node& node) {
  const std::optional<Shape>& shape = node.output().type().shape;
  return shape && shape == node.input(0).type().shape ? node.input(0) : Value();
}

Value drop_whole_slice(Builder& b, const Node& slice) {
  const auto axes = slice_axes(patterns::NodeCall(slice));
  const bool forwards =
      axes && std::ranges::all_of(*axes, [](const SliceAxis& along) { return along.step == 1; });
  return forwards ? drop_if_shape_is_kept(b, slice) : Value();
}

// Pads that add up to nothing keep the shape too, but shift the contents.
Value drop_empty_pad(Builder& /*b*/, const Node& pad) {
  const std::optional<Ints> pads = pads_of(patterns::NodeCall(pad));
  return pads && *pads == Ints(pads->size()) ? pad.input(0) : Value();
}

// Only the last reshape counts, once its shape does not refer to its input's.
Value merge_reshapes(Builder& b, const Node& reshape) {
  const Node* earlier = reshape.input(0).produced_by(Op::Reshape);
  if (!earlier) return {};
  const Value x = earlier->input(0);
  if (reshape.attrs<op::Reshape>().mode == ReshapeMode::Exact)
    return b.reshape(x, reshape.input(1));
  const Type& result = reshape.output().type();
  if (result.shape && result.shape == x.type().shape) return x;
  return result.sizes() ? b.reshape(x, *result.sizes()) : Value();
}

Value merge_transposes(Builder& b, const Node& transpose) {
  const std::optional<size_t> rank = transpose.output().rank();
  if (!rank) return {};
  const Node* earlier = transpose.input(0).produced_by(Op::Transpose);
  Ints order;
  for (const size_t axis : permutation_of(transpose.attrs<op::Transpose>(), *rank)) {
    order.push_back(static_cast<int64_t>(
        earlier ? permutation_of(earlier->attrs<op::Transpose>(), *rank)[axis] : axis));
  }
  const Value x = (earlier ? earlier : &transpose)->input(0);
  // Without the transpose, nothing would check an unknown rank.
  if (std::ranges::is_sorted(order) && x.rank()) return x;
  return earlier ? b.transpose(x, order) : Value();
}

// Moving only axes of size 1 moves no element. After a pad it stays, for a window to take both in.
Value transpose_to_reshape(Builder& b, const Node& transpose) {
  const Value x = transpose.input(0);
  if (!x.rank() || x.produced_by(Op::Pad)) return {};
  const std::vector<size_t> order = permutation_of(transpose.attrs<op::Transpose>(), *x.rank());
  Ints dropped;
  Ints added;
  int64_t last = -1;
  for (size_t i = 0; i < order.size(); ++i) {
    const auto axis = static_cast<int64_t>(order[i]);
    if (x.dim(axis) == 1) {
      dropped.push_back(axis);
      added.push_back(static_cast<int64_t>(i));
    } else if (axis < std::exchange(last, axis)) {
      return {};
    }
  }
  return dropped.empty() ? x : b.unsqueeze(b.squeeze(x, dropped), added);
}

// An elementwise operator broadcasts by itself, wherever another operand has the size.
Value drop_broadcast_operand(Builder& b, const Node& node) {
  const std::optional<Shape>& shape = node.output().type().shape;
  for (size_t i = 0; shape && i < node.inputs().size(); ++i) {
    const Node* broadcast = node.input(i).produced_by(Op::Broadcast);
    if (!broadcast) continue;
    Values operands = node.inputs();
    operands[i] = broadcast->input(0);
    const std::optional<Types> results = try_infer(Call(node.attrs(), types_of(operands)));
    if (results && results->front().shape == shape) return b.add(node.attrs(), operands);
  }
  return {};
}

}  // namespace siskin::rewrites
