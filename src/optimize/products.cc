#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "graph/ops/quantized.h"
#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/rewrites.h"

namespace siskin::rewrites {
namespace {

using namespace patterns;
using enum BinaryKind;

double number_or_zero(Value value) { return value ? value.type().scalar().value_or(NAN) : 0; }

/// Where `x` is padded with `fill` on its spatial axes, adds that to the window, and gives what was
/// padded.
Value absorb_padding(Builder& b, Value x, double fill, Window& window) {
  // A transpose lies between the two where the padded tensor is no convolution's result.
  const Node* transpose = x.produced_by(Op::Transpose);
  const Node* pad = (transpose ? transpose->input(0) : x).produced_by(Op::Pad);
  if (!pad || pad->attrs<op::Pad>().mode != PadMode::Constant ||
      window.auto_pad != AutoPad::Explicit || number_or_zero(pad->input(2)) != fill) {
    return {};
  }
  const std::optional<Ints> pads = pads_of(NodeCall(*pad));
  if (!pads) return {};
  const size_t rank = pads->size() / 2;
  window.pads.resize(2 * (rank - 2));
  for (size_t axis = 0; axis < rank; ++axis) {
    const size_t from =
        transpose ? permutation_of(transpose->attrs<op::Transpose>(), rank)[axis] : axis;
    for (size_t side = 0; side < 2; ++side) {
      const int64_t amount = (*pads)[side * rank + from];
      if (amount == 0) continue;
      if (amount < 0 || amount > INT16_MAX || axis == 0 || axis == rank - 1) return {};
      window.pads[side * (rank - 2) + axis - 1] += amount;
    }
  }
  return transpose ? b.add(transpose->attrs(), {pad->input(0)}) : pad->input(0);
}

bool is_product(const Node& node) {
  return (node.op() == Op::Conv || node.op() == Op::ConvTranspose ||
          (node.op() == Op::MatMul && node.input(1).rank() >= 2)) &&
         !node.is_faulty && node.output().dtype() == DType::Float32;
}

/// A constant that varies along `x`'s last axis at most, as a list with an entry for each channel.
Value per_channel(Builder& b, Value constant, Value x) {
  if (!constant.is_constant() || x.rank().value_or(0) == 0 || constant.rank() > x.rank() ||
      !x.dim(-1).known())
    return {};
  const int64_t count = *constant.type().count();
  if (count != 1 && (constant.dim(-1) != count || x.dim(-1) != count)) return {};
  return b.broadcast(b.reshape(constant, Ints{count}), b.ints({x.dim(-1).value()}));
}

/// The weights, with those of each output channel multiplied or divided by its factor.
Value scale_weights(Builder& b, const Node& product, BinaryKind kind, Value factors) {
  const Value weights = product.input(1);
  const Ints sizes = *weights.type().sizes();
  if (product.op() == Op::MatMul) {
    return b.binary(kind, weights,
                    product.attrs<op::MatMul>().transpose_b ? b.unsqueeze(factors, {1}) : factors);
  }
  if (product.op() == Op::Conv)
    return b.binary(kind, weights, b.unsqueeze(factors, count_from(1, std::ssize(sizes))));
  const int64_t groups = product.attrs<op::ConvTranspose>().groups;
  const Value by_group = b.reshape(weights, Ints{groups, -1, sizes.back()});
  return b.reshape(b.binary(kind, by_group, b.reshape(factors, Ints{groups, 1, sizes.back()})),
                   sizes);
}

/// Factors that would overflow the weights, or flush them to zero, stay outside.
bool are_moderate(Value factors, BinaryKind kind) {
  // Any number of nodes may share them, and each would read them all.
  constexpr int64_t kMostFactors = 1 << 15;
  if (factors.type().count() > kMostFactors) return false;
  return std::ranges::all_of(factors.type().constant()->to_doubles(), [&](double factor) {
    return (factor == 0 && kind == Mul) || (std::fabs(factor) > 1e-20 && std::fabs(factor) < 1e20);
  });
}

}  // namespace

// A bias, a scale or a batch norm after a product goes into its weights and its bias. Not if the
// product has another user, which needs it unchanged.
Value fold_into_product(Builder& b, const Node& binary) {
  const Value x = binary.input(0);
  const BinaryKind kind = kind_of(binary);
  const Node* product = x.producer();
  if (kind > Div || !product || !is_product(*product) || !x.has_one_use()) return {};
  Value weights = product->input(1);
  Value bias = product->input(2);
  const bool scales = kind == Mul || kind == Div;
  if ((bias && !bias.is_constant()) ||
      (scales && (!weights.is_constant() || weights.type().count() == 0)))
    return {};
  const Value operand = per_channel(b, binary.input(1), x);
  if (!operand || (scales && !are_moderate(binary.input(1), kind))) return {};

  if (scales) weights = scale_weights(b, *product, kind, operand);
  if (bias) {
    bias = b.binary(kind, bias, operand);
  } else if (!scales) {
    bias = kind == Add ? operand : -operand;
  }
  b.sources = product->sources;
  return b.add(product->attrs(), {product->input(0), weights, bias});
}

// Zero padding before a convolution is the convolution's own padding.
Value fold_pad_into_conv(Builder& b, const Node& conv) {
  const bool is_integer = conv.op() == Op::IntegerConv;
  Window window = is_integer ? conv.attrs<op::IntegerConv>().window : conv.attrs<op::Conv>().window;
  const double zero = is_integer ? number_or_zero(conv.input(op::kInputZeroPoint)) : 0;
  Values operands = conv.inputs();
  operands[0] = absorb_padding(b, operands[0], zero, window);
  if (!operands[0]) return {};
  if (!is_integer) return b.add(op::Conv{window, conv.attrs<op::Conv>().groups}, operands);
  const auto& attrs = conv.attrs<op::IntegerConv>();
  return b.add(op::IntegerConv{window, attrs.groups, attrs.result}, operands);
}

// A pool's own padding adds nothing to a sum and never wins a maximum, so only zeros and minus
// infinity can become it. An average must then count its padding, so may have none that it does
// not.
Value fold_pad_into_pool(Builder& b, const Node& pool) {
  using enum op::Pool::Kind;
  op::Pool attrs = pool.attrs<op::Pool>();
  Window& window = attrs.window;
  const bool has_padding = window.pads != Ints(window.pads.size());
  if (attrs.ceil_mode || attrs.kind == ArgMax || (attrs.kind == Average && has_padding)) return {};
  const Value x = absorb_padding(b, pool.input(0), attrs.kind == Max ? -INFINITY : 0, window);
  if (!x) return {};
  // Every window must keep a cell of the input.
  const size_t count = attrs.size.size();
  for (size_t i = 0; i < 2 * count; ++i) {
    const bool is_dilated = !window.dilations.empty() && window.dilations[i % count] != 1;
    if (is_dilated || window.pads[i] >= attrs.size[i % count]) return {};
  }
  if (attrs.kind == Average) attrs.kind = AverageWithPadding;
  return b.add(attrs, {x});
}

// With several filters for each channel, repeating the channels leaves a plain depthwise
// convolution.
Value repeat_multiplied_channels(Builder& b, const Node& conv) {
  op::Conv attrs = conv.attrs<op::Conv>();
  const std::optional<Ints> weights = conv.input(1).type().sizes();
  if (!weights || weights->back() != 1 || attrs.groups == 1 || weights->front() <= attrs.groups ||
      weights->front() > INT16_MAX || !conv.input(1).is_constant() ||
      conv.input(0).dim(-1) != attrs.groups) {
    return {};
  }
  const Value repeated =
      b.broadcast(b.unsqueeze(conv.input(0), {-1}), b.ints({weights->front() / attrs.groups}));
  Ints merged(weights->size(), 0);
  merged.back() = attrs.groups = weights->front();
  return b.add(attrs,
               {b.reshape(repeated, merged, ReshapeMode::CopyZeros), conv.input(1), conv.input(2)});
}

// A 1x1 convolution between two transposes that nothing cancels is the weights times the planes as
// they lie. Over few pixels it is better to have the weights packed.
Value multiply_planes_directly(Builder& b, const Node& outer) {
  constexpr int64_t kFewestPixels = 64;
  const Node* conv = outer.input(0).produced_by(Op::Conv);
  const Node* inner = conv ? conv->input(0).produced_by(Op::Transpose) : nullptr;
  if (!inner || !is_product(*conv) || !outer.input(0).has_one_use()) return {};
  const std::optional<Ints> from = inner->input(0).type().sizes();
  const std::optional<Ints> weights = conv->input(1).type().sizes();
  if (!from || !weights || weights->size() != from->size()) return {};
  const auto& [window, groups] = conv->attrs<op::Conv>();
  const size_t rank = from->size();
  const std::vector<size_t> in = permutation_of(inner->attrs<op::Transpose>(), rank);
  const std::vector<size_t> out = permutation_of(outer.attrs<op::Transpose>(), rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const size_t channels_last = axis == 0 ? 0 : axis + 1 == rank ? 1 : axis + 1;
    if (in[axis] != channels_last || out[channels_last] != axis) return {};
  }
  const int64_t pixels = checked_product(std::span(*from).subspan(2));
  if (groups != 1 ||
      conv->input(1).type().count() != checked_multiply(weights->front(), weights->back()) ||
      window.strides != Ints(window.strides.size(), 1) || window.pads != Ints(window.pads.size()) ||
      pixels < kFewestPixels) {
    return {};
  }
  b.sources = conv->sources;
  Value y = b.mat_mul(b.reshape(conv->input(1), Ints{weights->front(), weights->back()}),
                      b.reshape(inner->input(0), Ints{from->front(), weights->back(), pixels}));
  if (conv->input(2)) y = y + b.unsqueeze(conv->input(2), {1});
  return b.reshape(y, *outer.output().type().sizes());
}

// Packing swaps the last two axes for nothing, and what remains of the transpose moves whole rows.
Value fold_transpose_into_mat_mul(Builder& b, const Node& mat_mul) {
  const Node* transpose = mat_mul.input(1).produced_by(Op::Transpose);
  const size_t rank = mat_mul.input(1).rank().value_or(0);
  if (!transpose || rank < 2 || !mat_mul.input(1).has_one_use()) return {};
  std::vector<size_t> order = permutation_of(transpose->attrs<op::Transpose>(), rank);
  if (order[rank - 2] != rank - 1) return {};
  std::swap(order[rank - 2], order[rank - 1]);
  return b.add(
      op::MatMul{!mat_mul.attrs<op::MatMul>().transpose_b},
      {mat_mul.input(0), b.transpose(transpose->input(0), Ints(order.begin(), order.end())),
       mat_mul.input(2)});
}

}  // namespace siskin::rewrites
