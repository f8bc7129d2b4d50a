#pragma once

#include <array>

#include "graph/ops.h"

namespace siskin::op {

/// (x[..., W], keys[K, W]) gives as int64 [...] the last row of the constant `keys` that has the
/// same bits, or K for none.
struct Find {
  SISKIN_OP(Find)
};

/// (x[N, F], nodes[M + 1, 3], roots[T], targets[W], weights[W]) gives [N, `targets`]: what the
/// leaves that a row reaches hold for each target, or 0 if none does. `x`, the weights and the
/// result are float64. All but `x` are constants.
struct TreeEnsemble {
  /// A row of `nodes`, stored as uint64. A leaf is its own child, and no child precedes its parent.
  struct Node {
    /// Twice the column, plus 1 if NaN counts as low.
    uint32_t feature;
    /// The children for a value up to the threshold, and for any other.
    std::array<uint32_t, 2> children;
    /// Its weights end where those of the next row start.
    uint32_t first_weight;
    double threshold;
  };
  /// Sum, Min or Max.
  ReduceKind kind = ReduceKind::Sum;
  /// The number of columns that the trees read.
  int64_t features = 1;
  int64_t targets = 1;
  SISKIN_OP(TreeEnsemble, kind, features, targets)
};

}  // namespace siskin::op
