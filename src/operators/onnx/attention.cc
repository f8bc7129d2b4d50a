#include "operators/attention.h"

#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value attention(Builder& b, BoundNode& node) {
  const bool has_heads = node.rank(node.input(0)) == 4;
  const auto with_heads = [&](size_t input, const char* count) {
    if (!has_heads) return split_heads(b, node.input(input), node.integer(count));
    node.ignore(count);
    return node.input(input);
  };
  Attention a{.attrs = {.scale = node.number("scale", 0),
                        .softcap = std::max(node.number("softcap", 0), 0.0f),
                        .causal = node.flag("is_causal")},
              .q = with_heads(0, "q_num_heads"),
              .k = with_heads(1, "kv_num_heads"),
              .v = with_heads(2, "kv_num_heads"),
              .mask = node.optional_input(3),
              .lengths = node.optional_input(6)};
  const DType dtype = a.q.dtype();
  if (node.has("scale") && a.attrs.scale == 0) a.q = a.q * 0;
  if (a.lengths) a.starts = a.lengths - b.dim_of(a.q, 2);
  if (node.optional_input(4) || node.optional_input(5)) {
    a.starts = b.dim_of(node.input(4), 2);
    a.k = b.concat({node.input(4), a.k}, 2);
    a.v = b.concat({node.input(5), a.v}, 2);
  }
  node.set_output(1, a.k);
  node.set_output(2, a.v);

  // The softmax is never coarser than float32.
  const bool is_wide =
      node.dtype("softmax_precision", dtype) == DType::Float64 || dtype == DType::Float64;
  const DType computed = is_wide ? DType::Float64 : DType::Float32;
  for (Value* x : {&a.q, &a.k, &a.v}) *x = b.cast(*x, computed);
  if (a.mask && a.mask.dtype() == DType::Bool)
    a.mask = b.select(a.mask, b.scalar(0, computed), b.scalar(-INFINITY, computed));
  if (a.mask) a.mask = b.cast(a.mask, computed);
  if (node.version() >= 24 && a.mask && a.mask.rank() != 0) a.fit_mask(b);

  const int64_t mode = node.integer("qk_matmul_output_mode", 0);
  if (mode < 0 || mode > 3) invalid_model("qk_matmul_output_mode is {}", {mode});
  if (node.has_output(3))
    node.set_output(3, b.cast(a.scores(b, static_cast<Attention::Stage>(mode)), dtype));
  return b.cast(has_heads ? a.result(b) : merge_heads(b, a.result(b)), dtype);
}

Value rotary_embedding(Builder& b, BoundNode& node) {
  const Value given = node.input(0);
  const bool has_heads = node.rank(given) == 4;
  if (has_heads) node.ignore("num_heads");
  const Value x = has_heads ? given : split_heads(b, given, node.integer("num_heads"));
  const int64_t turned = node.integer("rotary_embedding_dim", 0);
  const Value pairs = (turned > 0 ? b.ints({turned}) : b.dim_of(x, 3)) / 2;
  const auto table = [&](size_t input) {
    const Value positions = node.optional_input(3);
    const Value angles = positions ? b.gather(node.input(input), positions) : node.input(input);
    // The reshape holds the table to its width.
    return b.reshape(angles, b.concat({dims_of(b, angles, 0, 2), pairs}, 0));
  };
  const Value y = rotate_pairs(b, x, table(1), table(2), node.flag("interleaved"));
  return has_heads ? y : merge_heads(b, y);
}

constexpr Operator kTable[] = {
    {"Attention", attention},
    {"RotaryEmbedding", rotary_embedding, Operator::Widened},
};

}  // namespace

constinit const Operators kAttention = kTable;

}  // namespace siskin::onnx
