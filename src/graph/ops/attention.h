#pragma once

#include "graph/ops.h"

namespace siskin::op {

/// (q[B, H, S, D], k[B, G, T, D], v[B, G, T, E], mask?, starts[B]?, lengths[B]?, sinks[H]?) gives
/// softmax(cap(scale * q k') + mask) v as [B, H, S, E], in float32. Each of the G heads serves
/// H / G neighbouring ones, and every operand broadcasts along B, H, S and T. Query s is at the
/// position `starts` + s, and sees no key from `lengths` on; both are int64. A sink is one more
/// score, of a key without a value.
struct Attention {
  enum Operand : uint8_t { kQuery, kKey, kValue, kMask, kStarts, kLengths, kSinks };
  /// The bit of `heads_inside` for the result.
  static constexpr int kResult = 3;
  /// Which rows of weights are zeros, where a softmax would give NaN.
  enum class Zeros : uint8_t { Never, IfAllMasked, IfNan };

  /// 0 stands for one over the root of D.
  float scale = 0;
  /// cap(x) is softcap * tanh(x / softcap), or x where this is 0.
  float softcap = 0;
  /// A query sees no key after its position, and with a window only that many.
  bool causal = false;
  int64_t window = 0;
  Zeros zeros = Zeros::IfAllMasked;
  /// A bit for each of q, k, v and the result whose two middle axes are swapped: [B, S, H, D].
  int64_t heads_inside = 0;
  SISKIN_OP(Attention, scale, softcap, causal, window, zeros, heads_inside)

  [[nodiscard]] bool has_heads_inside(int operand) const {
    return ((heads_inside >> operand) & 1) != 0;
  }
};

/// (past[B, H, P, D], fresh[B, H, S, D], starts[B], total) gives the past, lengthened with zeros to
/// `total` rows if it has fewer, with the fresh rows from the int64 `starts` on, as far as they
/// fit. A start beyond P fails the run.
struct WriteRows {
  SISKIN_OP(WriteRows)
};

}  // namespace siskin::op
