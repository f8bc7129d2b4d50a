#include <cmath>

#include "base/error.h"
#include "operators/einsum.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value mat_mul(Builder& b, BoundNode& node) { return b.mat_mul(node.input(0), node.input(1)); }

Value gemm(Builder& b, BoundNode& node) {
  node.ignore("broadcast");
  const float alpha = node.number("alpha", 1);
  const float beta = node.number("beta", 1);
  const op::MatMul product{.transpose_b = node.flag("transB")};
  const Value x = node.flag("transA") ? b.transpose(node.input(0), {1, 0}) : node.input(0);
  const Value weights = node.input(1);
  if (x.rank().value_or(2) != 2 || weights.rank().value_or(2) != 2) {
    invalid_model("{} and {} are not both matrices",
                  {to_string(x.type()), to_string(weights.type())});
  }
  if (!is_float(x.dtype()) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))) {
    node.lacks("fractional factors for integers");
  }
  Value addend = node.optional_input(2);
  if (addend && beta != 1) addend = beta == 0 ? Value() : addend * beta;
  if (addend && alpha == 1 && addend.rank() == 1 &&
      addend.dim(0) == weights.dim(product.transpose_b ? 0 : 1)) {
    return b.add(product, {x, weights, addend});
  }
  Value y = b.add(product, {x, weights});
  if (alpha != 1) y = y * alpha;
  return addend ? y + addend : y;
}

Value contraction(Builder& b, BoundNode& node) {
  return einsum(b, node.text("equation"), node.inputs_from(0));
}

/// Turns pairs of each head's first features by the angles of their position.
Value rotary_embedding(Builder& b, BoundNode& node) {
  const Value given = node.input(0);
  const bool has_heads = node.rank(given) == 4;
  const int64_t heads = node.integer("num_heads", 0);
  if (!has_heads && heads < 1) invalid_model("it needs num_heads");
  const Value x = has_heads ? given : b.reshape(given, {0, 0, heads, -1}, ReshapeMode::CopyZeros);
  const auto table = [&](size_t input) {
    const Value positions = node.optional_input(3);
    return b.unsqueeze(positions ? b.gather(node.input(input), positions) : node.input(input),
                       {has_heads ? 1 : 2});
  };
  const Value cos = table(1);
  const Value sin = table(2);
  const int64_t turned = node.integer("rotary_embedding_dim", 0);
  const Value end = turned > 0 ? b.ints({turned}) : b.dim_of(x, -1);
  const auto features = [&](Value from, Value to, int64_t step) {
    return b.add(op::Slice{}, {x, from, to, b.ints({-1}), b.ints({step})});
  };
  const bool interleaved = node.flag("interleaved");
  const Value first =
      interleaved ? features(b.ints({0}), end, 2) : features(b.ints({0}), end / 2, 1);
  const Value second = interleaved ? features(b.ints({1}), end, 2) : features(end / 2, end, 1);
  const int64_t pair_axis = interleaved ? -1 : -2;
  const Value pairs = b.concat({b.unsqueeze(first * cos - second * sin, {pair_axis}),
                                b.unsqueeze(first * sin + second * cos, {pair_axis})},
                               pair_axis);
  Value y = b.reshape(pairs, b.concat({dims_of(b, x, 0, 3), end}, 0));
  if (turned > 0) y = b.concat({y, b.slice(x, -1, turned, INT64_MAX)}, -1);
  return b.reshape(y, b.shape_of(given));
}

constexpr Operator kTable[] = {
    {"Einsum", contraction, Operator::Widened},
    {"Gemm", gemm, Operator::Widened},
    {"MatMul", mat_mul},
    {"RotaryEmbedding", rotary_embedding, Operator::Widened},
};

}  // namespace

constinit const Operators kProducts = kTable;

}  // namespace siskin::onnx
