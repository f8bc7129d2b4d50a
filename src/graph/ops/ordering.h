#pragma once

#include "graph/ops.h"

// Primitives that put elements in order. Where data decides how many results there are, they fill
// the start of a bounded result, zeros fill the rest, and a last result counts them.

namespace siskin::op {

/// (x) gives the int64 coordinate of the first or last extreme on an axis. NaN beats any number.
struct ArgReduce {
  int64_t axis = 0;
  bool largest = true;
  bool keep_dims = true;
  bool last = false;
  SISKIN_OP(ArgReduce, axis, largest, keep_dims, last)
};

/// (x, k) gives the k most extreme elements on an axis, in order, and their int64 coordinates. Of
/// equal elements the earlier comes first. NaN is larger than any number.
struct TopK {
  int64_t axis = -1;
  bool largest = true;
  SISKIN_OP(TopK, axis, largest)
};

/// (x[N, ...]) groups the equal slices of the first axis, in ascending order or else in that of
/// their first appearance. It gives, as int64: each group's first slice [N], each slice's group
/// [N], each group's size [N], and the number of groups [1].
struct Unique {
  bool sorted = true;
  SISKIN_OP(Unique, sorted)
};

/// Non-maximum suppression, in float32. (boxes[B, N, 4], scores[B, C, N], most for each class,
/// overlap threshold, score threshold?, sigma?) gives the int64 rows (batch, class, box)
/// [B * C * min(N, most), 3], their scores, and their int64 number [1].
///
/// A box is two opposite corners, or with `centers` its center and size. It needs a score above the
/// one threshold, and no better box whose intersection over union with it is above the other. With
/// a positive sigma, each better box also multiplies its score by exp(-overlap² / (2 * sigma)).
struct Nms {
  bool centers = false;
  /// An overlap that equals the threshold suppresses too.
  bool suppress_at_threshold = false;
  /// Without it, the rows past the count hold anything.
  bool zero_rest = true;
  SISKIN_OP(Nms, centers, suppress_at_threshold, zero_rest)
};

}  // namespace siskin::op
