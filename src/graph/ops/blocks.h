#pragma once

#include "graph/ops.h"

namespace siskin::op {

/// (x[..., K], codes[N, B, block * bits / 8], scales[N, B], zero points[N, B]?, bias[N]?)
/// multiplies x by N columns of weights `(code - zero point) * scale`, each cut into B = ceil(K /
/// block) blocks. The codes are packed into uint8, lowest bits first, and all the rest is float32.
/// An absent zero point is half the codes' range.
struct BlockMatMul {
  /// 2, 4 or 8.
  int64_t bits = 4;
  /// A power of two, from 16 on.
  int64_t block = 32;
  /// x may be rounded to 8 bits, block by block.
  bool rounds_input = false;
  /// If given, a 4-bit code's weight is its entry here times the scale, and has no zero point.
  Floats levels = {};
  SISKIN_OP(BlockMatMul, bits, block, rounds_input, levels)

  enum Operand : uint8_t { kInput, kCodes, kScales, kZeroPoints, kBias };
};

}  // namespace siskin::op
