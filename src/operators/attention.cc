#include "operators/attention.h"

#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"

namespace siskin {
namespace {

/// Keys or values with a head for each of the query's.
Value repeat_heads(Builder& b, Value x, Value q) {
  const Value heads = b.dim_of(q, 1);
  return b.gather(widen(b, x), count_to(b, heads) * b.dim_of(x, 1) / heads, 1);
}

Value keep_if(Builder& b, Value condition, Value scores) {
  return b.select(condition, scores, b.scalar(-INFINITY, scores.dtype()));
}

}  // namespace

Value swap_heads(Builder& b, Value x) { return b.transpose(x, {0, 2, 1, 3}); }

Value split_heads(Builder& b, Value x, int64_t heads) {
  if (heads < 1) invalid_model("it has {} heads", {heads});
  const Value shape =
      b.concat({dims_of(b, x, 0, 2), b.ints({heads}), dims_of(b, x, 2) / b.ints({heads})}, 0);
  return swap_heads(b, b.reshape(x, shape));
}

Value merge_heads(Builder& b, Value x) {
  const Value y = swap_heads(b, x);
  return b.reshape(y, b.concat({dims_of(b, y, 0, 2), b.dim_of(y, 2) * b.dim_of(y, 3)}, 0));
}

Value rotate_pairs(Builder& b, Value x, Value cos, Value sin, bool interleaved) {
  const Value pairs = b.dim_of(cos, -1);
  const Value turned = pairs * 2;
  const int64_t pair_axis = interleaved ? -1 : -2;
  // The tables get an entry for each feature, which all layers then share.
  const auto for_both = [&](Value first, Value second) {
    const Value both =
        b.concat({b.unsqueeze(first, {pair_axis}), b.unsqueeze(second, {pair_axis})}, pair_axis);
    return b.reshape(both,
                     b.concat({b.dim_of(first, 0), b.ints({1}), b.dim_of(first, 1), turned}, 0));
  };
  const auto features = [&](Value from, Value to) {
    return b.add(op::Slice{}, {x, from, to, b.ints({3})});
  };
  const bool is_whole = x.dim(3) == cos.dim(-1) * 2;
  const Value part = is_whole ? x : features(b.ints({0}), turned);
  const Value two = b.ints({2});
  const Value paired = b.reshape(
      part,
      b.concat({dims_of(b, x, 0, 3), interleaved ? pairs : two, interleaved ? two : pairs}, 0));
  const Value partners = b.reshape(b.slice(paired, pair_axis, 1, -3, -1), b.shape_of(part));
  const Value y = part * for_both(cos, cos) + partners * for_both(-sin, sin);
  return is_whole ? y : b.concat({y, features(turned, b.ints({INT64_MAX}))}, 3);
}

void Attention::fit_mask(Builder& b) {
  if (mask) mask = pad_to(b, mask, -1, b.dim_of(k, 2), b.scalar(-INFINITY, mask.dtype()));
}

Value Attention::result(Builder& b) const {
  if (q.dtype() == DType::Float64)
    return b.mat_mul(scores(b, Stage::Weights), repeat_heads(b, v, q));
  Values operands{q, k, v, mask, starts, lengths, sinks};
  for (Value& operand : operands) operand = operand ? widen(b, operand) : operand;
  return b.cast(b.add(attrs, operands), q.dtype());
}

Value Attention::scores(Builder& b, Stage stage) const {
  Value x = b.add(op::MatMul{.transpose_b = true}, {widen(b, q), repeat_heads(b, k, q)});
  x = attrs.scale != 0 ? x * attrs.scale : x / square_root(b, b.cast(b.dim_of(q, 3), x.dtype()));
  if (stage >= Stage::Capped && attrs.softcap != 0)
    x = b.unary(UnaryKind::Tanh, x / attrs.softcap) * attrs.softcap;
  if (stage < Stage::Masked) return b.cast(x, q.dtype());

  if (mask) x = x + widen(b, mask);
  const Value key = count_to(b, b.dim_of(k, 2));
  if (lengths) x = keep_if(b, b.less(key, b.unsqueeze(lengths, {1, 2, 3})), x);
  if (attrs.causal) {
    Value position = b.unsqueeze(count_to(b, b.dim_of(q, 2)), {1});
    if (starts) position = position + b.unsqueeze(starts, {1, 2, 3});
    x = keep_if(b, b.less(key, position + 1), x);
    if (attrs.window > 0) x = keep_if(b, b.less(position - key, b.integer(attrs.window)), x);
  }
  if (stage == Stage::Masked) return b.cast(x, q.dtype());

  if (sinks) {
    const Value column = b.concat({dims_of(b, x, 0, 3), b.ints({1})}, 0);
    x = b.concat({x, b.broadcast(b.unsqueeze(widen(b, sinks), {1, 2}), column)}, 3);
  }
  const Value all_masked =
      b.equal(b.reduce(ReduceKind::Max, x, {3}), b.scalar(-INFINITY, x.dtype()));
  x = b.select(all_masked, b.scalar(0, x.dtype()), b.add(op::Softmax{}, {x}));
  return b.cast(sinks ? b.slice(x, 3, 0, -1) : x, q.dtype());
}

}  // namespace siskin
