#include "graph/ops/attention.h"

#include <algorithm>
#include <cmath>

#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/rewrites.h"

namespace siskin::rewrites {
namespace {

using namespace patterns;

/// Exporters ask for shapes freely, and planning answers without computing the value.
bool has_readers(Value x, ptrdiff_t count = 1) {
  return std::ranges::count_if(x.uses(), [](Use use) { return use.node->op() != Op::DimValues; }) ==
         count;
}

/// Moves the factors around a value into `scale`.
Value without_factors(Value x, double& scale) {
  while (const WithNumber product = scaled(x)) {
    if (!has_readers(x)) break;
    scale *= product.number;
    x = product.x;
  }
  return x;
}

/// What `weights` is, if they are that with NaN replaced by zero.
Value before_zeroing(Value weights) {
  const Node* select = weights.produced_by(Op::Select);
  const Node* is_nan = select ? unary(select->input(0), UnaryKind::Not) : nullptr;
  const Node* is_number = is_nan ? is_nan->input(0).produced_by(Op::Compare) : nullptr;
  if (!is_number || is_number->attrs<op::Compare>().kind == CompareKind::Less) return {};
  const Value x = select->input(2);
  const bool matches = is_number->inputs() == Values{x, x} && has_readers(x, 3) &&
                       select->input(1).type().scalar() == 0 && select->input(1).rank() <= x.rank();
  return matches ? x : Value();
}

const Node* scaled_product(Value scores, double& scale) {
  scale = 1;
  const Value x = without_factors(scores, scale);
  const Node* product = x.produced_by(Op::MatMul);
  return product && !product->input(2) && has_readers(x) ? product : nullptr;
}

/// The keys with their features last, if that takes no copy of its own.
Value keys_of(Builder& b, const Node& product, double& scale) {
  const Value factor = without_factors(product.input(1), scale);
  if (product.attrs<op::MatMul>().transpose_b) return factor;
  const Node* transpose = factor.produced_by(Op::Transpose);
  if (!transpose || !factor.rank()) return {};
  const std::vector<size_t> given =
      permutation_of(transpose->attrs<op::Transpose>(), *factor.rank());
  Ints order(given.begin(), given.end());
  if (order.size() < 2) return {};
  std::swap(order.back(), order[order.size() - 2]);
  const Value x = transpose->input(0);
  return std::ranges::is_sorted(order) ? x : b.transpose(x, order);
}

/// x[B, G, T, D], if `repeated` is each of its heads several times over.
Value before_repeating(Value repeated) {
  const Node* merge = repeated.produced_by(Op::Reshape);
  const Node* spread = merge ? merge->input(0).produced_by(Op::Broadcast) : nullptr;
  const Node* widen = spread ? spread->input(0).produced_by(Op::Reshape) : nullptr;
  if (!widen || widen->input(0).rank() != 4 || spread->output().rank() != 5) return {};
  const Value x = widen->input(0);
  Shape shape = *x.type().shape;
  const Dim times = spread->output().dim(2);
  if (!shape[1].known() || !times.known() || times == 0 ||
      widen->output().type().shape != Shape{shape[0], shape[1], 1, shape[2], shape[3]}) {
    return {};
  }
  // With this many elements, the broadcast can have lengthened no other axis.
  shape[1] = shape[1] * times;
  const bool asks_for_it = merge->attrs<op::Reshape>().mode <= ReshapeMode::CopyZeros &&
                           merge->input(1).type().elements == shape;
  return asks_for_it || repeated.type().shape == shape ? x : Value();
}

bool swaps_heads(const Node* transpose) {
  return transpose && transpose->attrs<op::Transpose>().permutation == Ints{0, 2, 1, 3};
}

}  // namespace

// softmax(scale * q k' + mask) v, with heads or without. The primitive broadcasts as the pieces do.
Value recognize_attention(Builder& b, const Node& mat_mul) {
  const Value zeroed = before_zeroing(mat_mul.input(0));
  const Node* softmax = (zeroed ? zeroed : mat_mul.input(0)).produced_by(Op::Softmax);
  const size_t rank = mat_mul.input(0).rank().value_or(0);
  if (!softmax || (rank != 3 && rank != 4) || mat_mul.output().dtype() != DType::Float32 ||
      !has_readers(mat_mul.input(0)) || !has_readers(softmax->input(0)) || mat_mul.input(2) ||
      mat_mul.attrs<op::MatMul>().transpose_b) {
    return {};
  }
  const auto [axis, log] = softmax->attrs<op::Softmax>();
  if (log || (axis != -1 && axis != static_cast<int64_t>(rank) - 1)) return {};

  double scale = 1;
  Value mask;
  const Node* product = scaled_product(softmax->input(0), scale);
  const Node* sum = binary(softmax->input(0), BinaryKind::Add);
  for (size_t side = 0; sum && !product && side < 2; ++side) {
    product = scaled_product(sum->input(side), scale);
    mask = sum->input(1 - side);
  }
  if (!product) return {};
  Values operands{without_factors(product->input(0), scale), keys_of(b, *product, scale),
                  mat_mul.input(1)};
  // Constants are better packed at load, and an extreme scale may overflow in another place.
  const auto fits = [&](Value x) { return x && x.rank() == rank && !x.is_constant(); };
  if (!std::ranges::all_of(operands, fits) || !(std::fabs(scale) > 1e-6 && std::fabs(scale) < 1e6))
    return {};

  const Value keys = before_repeating(operands[1]);
  const Value values = before_repeating(operands[2]);
  if (keys && values && keys.dim(1) == values.dim(1) && operands[0].dim(1) != 1 &&
      operands[0].dim(1).known()) {
    operands = {operands[0], keys, values};
  }
  if (rank == 3) {
    for (Value& operand : operands) operand = b.unsqueeze(operand, {0});
  }
  operands.push_back(mask);
  using enum op::Attention::Zeros;
  const Value y = b.add(
      op::Attention{.scale = static_cast<float>(scale), .zeros = zeroed ? IfNan : Never}, operands);
  return rank == 3 ? b.squeeze(y, {0}) : y;
}

// The kernel walks its operands and its result by strides, in either order of heads and positions.
Value fold_transposes_into_attention(Builder& b, const Node& attention) {
  op::Attention attrs = attention.attrs<op::Attention>();
  Values operands = attention.inputs();
  for (int i = 0; i < op::Attention::kResult; ++i) {
    const Node* transpose = operands[i].produced_by(Op::Transpose);
    if (!swaps_heads(transpose)) continue;
    operands[i] = transpose->input(0);
    attrs.heads_inside ^= 1 << i;
  }
  return operands == attention.inputs() ? Value() : b.add(attrs, operands);
}

Value fold_attention_into_transpose(Builder& b, const Node& transpose) {
  const Node* attention = transpose.input(0).produced_by(Op::Attention);
  if (!attention || !swaps_heads(&transpose) || !has_readers(transpose.input(0))) return {};
  op::Attention attrs = attention->attrs<op::Attention>();
  attrs.heads_inside ^= 1 << op::Attention::kResult;
  b.sources = attention->sources;
  return b.add(attrs, attention->inputs());
}

}  // namespace siskin::rewrites
