#include <cmath>

#include "base/error.h"
#include "operators/attention.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/quantized.h"
#include "operators/quantization.h"

// com.microsoft's attention operators.

namespace siskin::onnx {
namespace {

using enum DType;

Value as_list(Builder& b, Value integers) { return b.reshape(b.cast(integers, Int64), Ints{-1}); }

Value slice(Builder& b, Value x, int64_t axis, Value from, Value to) {
  return b.add(op::Slice{}, {x, from, to, b.ints({axis})});
}

/// Positions [B, S] that count on from one start, or from one for each batch.
Value positions_from(Builder& b, Value starts, Value x) {
  return b.unsqueeze(starts, {1}) + count_to(b, b.dim_of(x, 2));
}

/// Looks up the angles' tables, where a negative position is an error too.
Value angles_at(Builder& b, Value table, Value positions) {
  const Value is_negative = b.less(positions, b.integer(0));
  return widen(b,
               b.gather(table, b.select(is_negative, positions - b.dim_of(table, 0), positions)));
}

Attention plain_attention(const BoundNode& node) {
  return {.attrs = {.scale = node.number("scale", 0), .causal = node.flag("unidirectional")}};
}

/// Adds a mask of padding, given as flags or as bounds, to the mask that is there.
void mask_padding(Builder& b, BoundNode& node, Attention& a, Value given) {
  const float filter = node.number("mask_filter_value", -10000);
  if (!given) return;
  given = b.cast(given, Int64);
  const size_t rank = node.rank(given);
  if (rank < 1 || rank > 3) node.lacks(format("a mask of rank {}", {rank}));
  Value keeps = b.less(b.integer(0), given);
  if (rank == 1) {
    // The ends come first. Starts follow only in a list of two entries for each batch.
    const Value batch = b.dim_of(a.q, 0);
    const Value if_pairs = given * b.cast(b.equal(b.shape_of(given), batch * 2), Int64);
    const Value ends = b.unsqueeze(slice(b, given, 0, b.ints({0}), batch), {1});
    const Value starts =
        b.unsqueeze(slice(b, b.concat({if_pairs, if_pairs}, 0), 0, batch, batch * 2), {1});
    const Value key = count_to(b, b.dim_of(a.k, 2));
    keeps = b.binary(BinaryKind::And, b.less(key, ends), b.less(starts - 1, key));
  }
  const Value bias = b.select(b.unsqueeze(keeps, rank == 3 ? Ints{1} : Ints{1, 2}),
                              b.scalar(0, Float32), b.scalar(filter, Float32));
  a.mask = a.mask ? widen(b, a.mask) + bias : bias;
}

/// What follows the projection in Attention and QAttention.
Value attend_to_projection(Builder& b, BoundNode& node, Value projected, Value padding, Value past,
                           Value bias) {
  if (node.flag("do_rotary")) node.lacks("do_rotary");
  if (node.flag("past_present_share_buffer")) node.lacks("past_present_share_buffer");
  node.ignore("rotary_embedding_dim");
  const Ints& sizes = node.ints("qkv_hidden_sizes");
  if (!sizes.empty() && sizes.size() != 3) invalid_model("qkv_hidden_sizes needs three entries");
  const auto size = [&](size_t i) {
    return sizes.empty() ? b.dim_of(projected, 2) / 3 : b.ints({sizes[i]});
  };
  const auto part = [&](Value from, Value to) {
    return split_heads(b, slice(b, projected, 2, from, to), node.integer("num_heads"));
  };
  Attention a = plain_attention(node);
  a.q = part(b.ints({0}), size(0));
  a.k = part(size(0), size(0) + size(1));
  a.v = part(size(0) + size(1), b.ints({INT64_MAX}));
  a.mask = bias;
  if (past) {
    a.starts = b.dim_of(past, 3);
    a.k = b.concat({b.gather(past, b.integer(0)), a.k}, 2);
    a.v = b.concat({b.gather(past, b.integer(1)), a.v}, 2);
  }
  if (node.has_output(1))
    node.set_output(1, b.concat({b.unsqueeze(a.k, {0}), b.unsqueeze(a.v, {0})}, 0));
  mask_padding(b, node, a, padding);
  return merge_heads(b, a.result(b));
}

Value projecting_attention(Builder& b, BoundNode& node) {
  const Value projected =
      b.add(op::MatMul{}, {node.input(0), node.input(1), node.optional_input(2)});
  // It counts only in a shared buffer.
  node.optional_input(6);
  return attend_to_projection(b, node, projected, node.optional_input(3), node.optional_input(4),
                              node.optional_input(5));
}

Value quantized_attention(Builder& b, BoundNode& node) {
  const Value x = dequantize(b, {node.input(0), node.input(3), node.optional_input(6)});
  const Value weights =
      dequantize_factor(b, node.input(1), node.input(4), node.optional_input(7), -1);
  const Value projected = b.add(op::MatMul{}, {x, weights, widen(b, node.input(2))});
  return attend_to_projection(b, node, b.cast(projected, node.input(2).dtype()),
                              node.optional_input(5), node.optional_input(8), {});
}

Value multi_head_attention(Builder& b, BoundNode& node) {
  if (node.optional_input(9)) node.lacks("cache_indirection");
  const int64_t heads = node.integer("num_heads");
  const Value bias = node.optional_input(3);
  Value bias_start = b.ints({0});
  // An operand is its own input, or is packed into an earlier one of rank 5.
  const auto operand = [&](size_t own) {
    size_t input = own;
    while (input > 0 && !node.optional_input(input)) --input;
    Value x = node.input(input);
    const size_t rank = node.rank(x);
    if (rank == 4 && own > 0 && input == own) return x;
    if (rank == 5) x = merge_heads(b, swap_heads(b, b.gather(x, b.integer(own - input), 3)));
    if (rank != 5 && input != own) invalid_model("input {} is missing", {own});
    if (bias) {
      const Value start = std::exchange(bias_start, bias_start + b.dim_of(x, 2));
      x = x + slice(b, bias, 0, start, bias_start);
    }
    return split_heads(b, x, heads);
  };
  Attention a = plain_attention(node);
  a.q = operand(0);
  a.k = operand(1);
  a.v = operand(2);
  a.mask = node.optional_input(5);
  const Value used = node.optional_input(8);
  if (used) {
    a.starts = as_list(b, used);
    a.lengths = a.starts + b.dim_of(a.k, 2);
    a.k = b.add(op::WriteRows{}, {node.input(6), a.k, a.starts, b.integer(0)});
    a.v = b.add(op::WriteRows{}, {node.input(7), a.v, a.starts, b.integer(0)});
  } else if (node.optional_input(6) || node.optional_input(7)) {
    a.starts = b.dim_of(node.input(6), 2);
    a.k = b.concat({node.input(6), a.k}, 2);
    a.v = b.concat({node.input(7), a.v}, 2);
  }
  node.set_output(1, a.k);
  node.set_output(2, a.v);
  mask_padding(b, node, a, node.optional_input(4));
  if (used) a.fit_mask(b);
  if (node.has_output(3)) node.set_output(3, a.scores(b, Attention::Stage::Masked));
  return merge_heads(b, a.result(b));
}

/// GroupQueryAttention's treatment of the queries and the new keys: a norm, then a rotation.
Value prepare_for_scores(Builder& b, BoundNode& node, Value given, Value starts, bool is_key) {
  Value x = widen(b, given);
  const float epsilon = node.number(is_key ? "k_norm_epsilon" : "q_norm_epsilon",
                                    node.number("qk_norm_epsilon", 1e-6f));
  if (const Value scale = node.optional_input(is_key ? 15 : 14))
    x = b.add(op::Normalize{-1, epsilon, false}, {x, widen(b, scale)});
  const bool interleaved = node.flag("rotary_interleaved");
  const Value listed = node.optional_input(9);
  for (const size_t table : {7, 8}) node.optional_input(table);
  if (node.flag("do_rotary")) {
    const Value positions = listed ? b.cast(listed, Int64) : positions_from(b, starts, x);
    x = rotate_pairs(b, x, angles_at(b, node.input(7), positions),
                     angles_at(b, node.input(8), positions), interleaved);
  }
  return b.cast(x, given.dtype());
}

Value group_query_attention(Builder& b, BoundNode& node) {
  std::ignore = node.choice("k_quant_type", "NONE") + node.choice("v_quant_type", "NONE");
  node.ignore("kv_cache_bit_width");
  if (node.optional_input(12) || node.optional_input(13)) node.lacks("a quantized cache");
  if (node.flag("sliding_window_cache")) node.lacks("sliding_window_cache");
  const int64_t heads = node.integer("num_heads");
  const int64_t groups = node.integer("kv_num_heads");
  Attention a{.attrs = {.scale = node.number("scale", 0),
                        .softcap = std::max(node.number("softcap", 0), 0.0f),
                        .causal = node.flag("causal", true),
                        .window = std::max<int64_t>(node.integer("local_window_size", -1), 0)},
              .mask = node.optional_input(10),
              .lengths = as_list(b, node.input(5)) + 1,
              .sinks = node.optional_input(11)};
  if (node.flag("smooth_softmax") && !a.sinks) a.sinks = float_list(b, {0});
  if (node.optional_input(1)) {
    a.q = split_heads(b, node.input(0), heads);
    a.k = split_heads(b, node.input(1), groups);
    a.v = split_heads(b, node.input(2), groups);
  } else {
    const Value all =
        split_heads(b, node.input(0), checked_add(heads, checked_multiply(2, groups)));
    a.q = b.slice(all, 1, 0, heads);
    a.k = b.slice(all, 1, heads, -groups);
    a.v = b.slice(all, 1, -groups, INT64_MAX);
  }

  // A first prompt that is padded on the right is longer than its sequence.
  const Value counts = node.optional_input(16);
  a.starts = b.max(a.lengths - (counts ? as_list(b, counts) : b.dim_of(a.q, 2)), b.integer(0));
  a.q = prepare_for_scores(b, node, a.q, a.starts, false);
  a.k = prepare_for_scores(b, node, a.k, a.starts, true);
  const auto with_past = [&](size_t input, Value fresh) {
    const Value past = node.optional_input(input);
    return b.add(op::WriteRows{},
                 {past ? past : b.slice(fresh, 2, 0, 0), fresh, a.starts, node.input(6)});
  };
  a.k = with_past(3, a.k);
  a.v = with_past(4, a.v);
  node.set_output(1, a.k);
  node.set_output(2, a.v);
  a.fit_mask(b);

  const int64_t stage = node.integer("qk_output", 0);
  if (node.has_output(3)) {
    if (stage != 1 && stage != 2)
      invalid_model("it has scores as an output, but qk_output is {}", {stage});
    Value scores = a.scores(b, stage == 1 ? Attention::Stage::Masked : Attention::Stage::Weights);
    scores = b.select(b.equal(scores, b.scalar(-INFINITY, scores.dtype())),
                      b.scalar(0, scores.dtype()), scores);
    node.set_output(3, slice(b, scores, 3, b.ints({0}), as_list(b, node.input(6))));
  }
  return merge_heads(b, a.result(b));
}

Value rotary_embedding(Builder& b, BoundNode& node) {
  if (node.flag("is_packed_batching")) node.lacks("is_packed_batching");
  if (node.number("scale", 1) != 1) node.lacks("a scale");
  const Value given = node.input(0);
  const int64_t heads = node.integer("num_heads", 0);
  const int64_t turned = node.integer("rotary_embedding_dim", 0);
  const bool has_heads = node.rank(given) == 4;
  Value x = given;
  if (!has_heads && heads > 0) {
    x = split_heads(b, given, heads);
  } else if (!has_heads) {
    const Value size = b.dim_of(node.input(2), 1) * 2;
    const Value shape = b.concat({dims_of(b, x, 0, 2), b.dim_of(x, 2) / size, size}, 0);
    x = swap_heads(b, b.reshape(x, shape));
  }
  Value positions = b.cast(node.input(1), Int64);
  if (node.rank(positions) < 2) positions = positions_from(b, as_list(b, positions), x);
  const auto table = [&](size_t input) {
    const Value angles = angles_at(b, node.input(input), positions);
    return turned > 0 ? b.slice(angles, 2, 0, turned / 2) : angles;
  };
  const Value y = rotate_pairs(b, x, table(2), table(3), node.flag("interleaved"));
  return has_heads ? y : merge_heads(b, y);
}

constexpr Operator kTable[] = {
    {"Attention", projecting_attention, Operator::Widened},
    {"GroupQueryAttention", group_query_attention},
    {"MultiHeadAttention", multi_head_attention},
    {"QAttention", quantized_attention},
    {"RotaryEmbedding", rotary_embedding, Operator::Widened},
};

}  // namespace

constinit const Operators kMicrosoftAttention = kTable;

}  // namespace siskin::onnx
