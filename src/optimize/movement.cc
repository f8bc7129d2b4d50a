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

}  // namespace siskin::rewrites
