#pragma once

#include <cstddef>

#include "graph/ops.h"

namespace siskin {

/// Float32 reductions in groups: result (group, column) combines, for each tap, the element at
/// `from[group * from_stride + tap * tap_stride + column]`, and is then divided by `divisor`.
struct Fold {
  const float* from;
  float* to;
  size_t columns;
  size_t taps;
  size_t tap_stride;
  size_t groups = 1;
  size_t from_stride = 0;
  size_t to_stride = 0;
  float divisor = 1;
};

/// Any kind but `Product`; `Mean` sums. NaN passes, and no taps give the kind's identity.
void fold(ReduceKind kind, const Fold& job);

}  // namespace siskin
