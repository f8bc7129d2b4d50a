#include <array>
#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

// The operators that ONNX Runtime's optimizer leaves in place of several standard ones.

namespace siskin::onnx {
namespace {

constexpr float kBertEpsilon = 1e-12f;

Value plus(Value x, Value addend) { return addend ? x + addend : x; }

Value gelu(Builder& b, BoundNode& node) {
  return b.unary(node.variant<UnaryKind>(), plus(node.input(0), node.optional_input(1)));
}

Value quick_gelu(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::Swish, node.input(0), node.number("alpha", 1.702f));
}

Value inverse_root_mean_square(Builder& b, Value x, Value axes, float epsilon) {
  return 1 / square_root(b, reduce_over(b, ReduceKind::Mean, x * x, axes) + epsilon);
}

Value simplified_layer_normalization(Builder& b, BoundNode& node) {
  const Value y = node.lower_as(b, standard_operator("RMSNormalization"), node.inputs_from(0))[0];
  if (node.has_output(1)) {
    const Value x = widen(b, node.input(0));
    const Value axes = axes_from(b, x, node.integer("axis", -1));
    node.set_output(1, inverse_root_mean_square(b, x, axes, node.number("epsilon", 1e-5f)));
  }
  return y;
}

enum class Centering : uint8_t { None, Mean };

Value skip_layer_normalization(Builder& b, BoundNode& node) {
  const bool centers = node.variant<Centering>() == Centering::Mean;
  const auto operand = [&](size_t index) {
    const Value x = node.optional_input(index);
    return x ? widen(b, x) : x;
  };
  const float epsilon = node.number("epsilon", kBertEpsilon);
  const Value sum =
      plus(widen(b, node.input(0)) + widen(b, node.input(1)), operand(centers ? 4 : 3));
  if (node.has_output(1) || node.has_output(2)) {
    Value mean = b.reduce(ReduceKind::Mean, sum, {-1});
    if (!centers) mean = b.broadcast(b.scalar(0, mean.dtype()), b.shape_of(mean));
    node.set_output(1, mean);
    node.set_output(2, inverse_root_mean_square(b, sum - mean, b.ints({-1}), epsilon));
  }
  const DType dtype = node.input(0).dtype();
  node.set_output(3, b.cast(sum, dtype));
  return b.cast(b.add(op::Normalize{-1, epsilon, centers},
                      {sum, widen(b, node.input(2)), centers ? operand(3) : Value()}),
                dtype);
}

Value embed_layer_normalization(Builder& b, BoundNode& node) {
  node.ignore("mask_index_type");
  const Value words = node.input(0);
  const auto embed = [&](size_t table, Value ids) {
    return widen(b, b.gather(node.input(table), ids));
  };
  const Value positions = node.optional_input(8);
  Value sum = embed(2, words) + embed(3, positions ? positions : count_to(b, b.dim_of(words, 1)));
  if (node.optional_input(1) || node.optional_input(4)) sum = sum + embed(4, node.input(1));
  const Value mask = node.optional_input(7);
  const Value present = mask ? b.cast(b.equal(mask, b.scalar(1, mask.dtype())), DType::Int32)
                             : b.cast(words * 0, DType::Int32);
  node.set_output(1, b.reduce(ReduceKind::Sum, present, {1}, false));
  const DType dtype = node.input(2).dtype();
  node.set_output(2, b.cast(sum, dtype));
  return b.cast(b.add(op::Normalize{-1, node.number("epsilon", kBertEpsilon)},
                      {sum, widen(b, node.input(5)), widen(b, node.input(6))}),
                dtype);
}

Value fused_conv(Builder& b, BoundNode& node) {
  using enum UnaryKind;
  const Value y = plus(node.lower_as(b, standard_operator("Conv"),
                                     {node.input(0), node.input(1), node.optional_input(2)})[0],
                       node.optional_input(3));
  Floats parameters = node.floats("activation_params");
  if (!node.has("activation")) return y;
  constexpr std::array kKinds{Clamp, Tanh, Sigmoid, LeakyRelu, Clamp, HardSigmoid};
  constexpr std::array<uint8_t, 6> kCounts{0, 0, 0, 1, 2, 2};
  const size_t chosen = node.choice("activation", "Relu Tanh Sigmoid LeakyRelu Clip HardSigmoid");
  if (parameters.size() < kCounts[chosen])
    invalid_model("its activation needs {} parameters", {kCounts[chosen]});
  if (chosen == 0) return b.clamp(y, 0, INFINITY);
  parameters.resize(kCounts[chosen]);
  parameters.resize(2);
  return b.unary(kKinds[chosen], y, parameters[0], parameters[1]);
}

Value fused_mat_mul(Builder& b, BoundNode& node) {
  const auto factor = [&](size_t input, bool swaps, bool rows_first) {
    const Value x = node.input(input);
    if ((!swaps && !rows_first) || node.rank(x) < 2) return x;
    Ints order = count_from(0, static_cast<int64_t>(node.rank(x)));
    if (rows_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (swaps) std::swap(order.back(), order[order.size() - 2]);
    return b.transpose(x, order);
  };
  const Value y = b.mat_mul(factor(0, node.flag("transA"), node.flag("transBatchA")),
                            factor(1, node.flag("transB"), node.flag("transBatchB")));
  return y * node.number("alpha", 1);
}

constexpr Operator kTable[] = {
    {"SimplifiedLayerNormalization", simplified_layer_normalization},
    {"BiasGelu", gelu, UnaryKind::Gelu, Operator::Widened},
    {"EmbedLayerNormalization", embed_layer_normalization},
    {"FastGelu", gelu, UnaryKind::GeluTanh, Operator::Widened},
    {"FusedConv", fused_conv, Operator::Widened},
    {"FusedMatMul", fused_mat_mul, Operator::Widened},
    {"Gelu", gelu, UnaryKind::Gelu},
    {"QuickGelu", quick_gelu},
    {"SkipLayerNormalization", skip_layer_normalization, Centering::Mean},
    {"SkipSimplifiedLayerNormalization", skip_layer_normalization, Centering::None},
};

}  // namespace

constinit const Operators kMicrosoftFused = kTable;
constinit const Operators kMicrosoftInDefaultDomain = Operators(kTable).first(1);

}  // namespace siskin::onnx
