#pragma once

#include "graph/builder.h"
#include "graph/ops/attention.h"

// Formulas for attention that belong to no dialect.

namespace siskin {

/// Between [B, S, H * D] and [B, H, S, D].
Value split_heads(Builder& b, Value x, int64_t heads);
Value merge_heads(Builder& b, Value x);
/// Between [B, S, H, D] and [B, H, S, D].
Value swap_heads(Builder& b, Value x);

/// Turns pairs of the first features of x[B, H, S, D] by the angles in cos and sin[B, S, pairs].
Value rotate_pairs(Builder& b, Value x, Value cos, Value sin, bool interleaved);

/// The primitive's attributes and operands, with the heads before the positions. They may be of any
/// float type.
struct Attention {
  enum class Stage : uint8_t { Scaled, Capped, Masked, Weights };

  op::Attention attrs;
  Value q;
  Value k;
  Value v;
  Value mask;
  Value starts;
  Value lengths;
  Value sinks;

  /// Pads the mask with -infinity, or crops it, to one column for each key.
  void fit_mask(Builder& b);
  [[nodiscard]] Value result(Builder& b) const;
  /// The whole matrix [B, H, S, T], for a model that has it as an output.
  [[nodiscard]] Value scores(Builder& b, Stage stage) const;
};

}  // namespace siskin
