#pragma once

#include "graph/ops.h"

// Reading and writing at places that data gives. Indices have any integer type; negative ones
// count from the end, and one out of range fails the run.

namespace siskin {

/// How an update meets the element in its place. Updates apply in row-major order.
enum class ScatterKind : uint8_t { Replace, Add, Mul, Max, Min };

namespace op {

/// (x[batch..., indexed..., rest...], tuples[batch..., any..., K]) gives [batch..., any...,
/// rest...]. A tuple holds the K coordinates on the indexed axes.
struct GatherND {
  int64_t batch_axes = 0;
  SISKIN_OP(GatherND, batch_axes)
};

/// (x, indices) of one rank gives the indices' shape. Each replaces its own coordinate on `axis`.
struct GatherElements {
  int64_t axis = 0;
  SISKIN_OP(GatherElements, axis)
};

/// (x, tuples, updates) gives x with the updates where `GatherND` would read them.
struct ScatterND {
  ScatterKind kind = ScatterKind::Replace;
  SISKIN_OP(ScatterND, kind)
};

/// (x, indices, updates) gives x with the updates where `GatherElements` would read them.
struct ScatterElements {
  int64_t axis = 0;
  ScatterKind kind = ScatterKind::Replace;
  SISKIN_OP(ScatterElements, axis, kind)
};

}  // namespace op
}  // namespace siskin
