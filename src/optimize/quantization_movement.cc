#include <algorithm>

#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "optimize/quantization.h"
#include "optimize/rewrites.h"

// Whatever only moves numbers moves the integers: Dequantize sinks past it, and Quantize rises.

namespace siskin::rewrites {
namespace {

using namespace patterns;

/// Where a reshape leaves an axis, if it leaves it whole.
std::optional<int64_t> reshaped_axis(const Node& reshape, size_t axis) {
  const std::optional<Ints> from = reshape.input(0).type().sizes();
  const std::optional<Ints> to = reshape.output().type().sizes();
  for (size_t i = 0; from && to && i < to->size(); ++i) {
    if ((*to)[i] == (*from)[axis] &&
        checked_product(std::span(*to).first(i)) == checked_product(std::span(*from).first(axis))) {
      return static_cast<int64_t>(i);
    }
  }
  return std::nullopt;
}

/// The result's axis along which the parameters of the node's first operand run.
std::optional<int64_t> moved_axis(const Node& node, const Node& dequantize) {
  if (is_per_tensor(dequantize)) return 0;
  const std::optional<size_t> rank = node.input(0).rank();
  if (!rank || !dequantize.input(1).type().count()) return std::nullopt;
  const size_t axis = resolve_axis(dequantize.attrs<op::Dequantize>().axis, *rank);
  if (node.op() == Op::Reshape) return reshaped_axis(node, axis);
  if (node.op() != Op::Transpose) return std::nullopt;
  const std::vector<size_t> order = permutation_of(node.attrs<op::Transpose>(), *rank);
  return std::ranges::find(order, axis) - order.begin();
}

bool only_moves(const Node& node, const Node& dequantize) {
  if (node.op() == Op::Pad) return !node.input(2) || node.input(2).type().scalar() == 0;
  if (node.op() == Op::Pool)
    return node.attrs<op::Pool>().kind == op::Pool::Kind::Max && uniform_of(&dequantize);
  if (node.op() != Op::Resize) return true;
  const auto& resize = node.attrs<op::Resize>();
  return resize.mode == op::Resize::Mode::Nearest &&
         resize.coordinates != op::Resize::Coordinates::TfCropAndResize;
}

Value quantized_like(Builder& b, const Node& quantize, Value x) {
  return b.add(quantize.attrs(), {x, quantize.input(1), quantize.input(2)});
}

}  // namespace

Value sink_dequantize(Builder& b, const Node& node) {
  const Node* dequantize = dequantized(node.input(0));
  if (!dequantize) return {};
  if (node.op() == Op::DimValues) return b.shape_of(dequantize->input(0));
  const std::optional<int64_t> axis = moved_axis(node, *dequantize);
  if (!axis || !only_moves(node, *dequantize)) return {};
  const Value zero_point = dequantize->input(2);
  Values operands = node.inputs();
  operands[0] = dequantize->input(0);
  if (node.op() == Op::Pad) {
    operands.resize(std::max<size_t>(operands.size(), 3));
    operands[2] = zero_point;
  }
  return b.add(op::Dequantize{*axis},
               {b.add(node.attrs(), operands), dequantize->input(1), zero_point});
}

Value drop_requantization(Builder& /*b*/, const Node& quantize) {
  const Node* dequantize = dequantized(quantize.input(0));
  const std::optional<Uniform> from = uniform_of(dequantize);
  return from && from == uniform_of(&quantize) ? dequantize->input(0) : Value();
}

Value raise_quantize(Builder& b, const Node& quantize) {
  const Value x = quantize.input(0);
  if (!uniform_of(&quantize) || !x.has_one_use()) return {};
  if (const Node* reshape = x.produced_by(Op::Reshape))
    return b.add(reshape->attrs(),
                 {quantized_like(b, quantize, reshape->input(0)), reshape->input(1)});
  const Node* concat = x.produced_by(Op::Concat);
  if (!concat || std::ranges::none_of(concat->inputs(), dequantized)) return {};
  Values parts;
  for (const Value part : concat->inputs()) parts.push_back(quantized_like(b, quantize, part));
  return b.add(concat->attrs(), parts);
}

}  // namespace siskin::rewrites
