#pragma once

#include <optional>
#include <vector>

#include "graph/primitives.h"

// What a primitive's operands and attributes come to, axis by axis. The shape rules, the rewrites
// and the kernels all read it here, so they cannot disagree.

namespace siskin {

struct SliceAxis {
  size_t axis;
  /// Meaningful only where the input's dimension is known.
  int64_t start;
  int64_t step;
  Dim count;
};
/// The sliced axes; nothing while the rank or a bound is unknown.
std::optional<std::vector<SliceAxis>> slice_axes(const Call& slice);

/// The pads before every axis, then after every axis; nothing while they are unknown.
std::optional<Ints> pads_of(const Call& pad);

/// The full permutation of a `Transpose` on this rank.
std::vector<size_t> permutation_of(const op::Transpose& transpose, size_t rank);

/// For each axis, whether it is reduced; nothing while the rank or the axes are unknown.
std::optional<std::vector<bool>> reduced_axes(const Call& reduce);

/// One spatial axis of a convolution or a pooling. Output `o` reads, with tap `k`, the input at
/// `o * stride + k * dilation - pad_before`; a transposed convolution has it the other way round.
struct WindowAxis {
  Dim input;
  Dim output;
  Dim kernel;
  int64_t stride;
  int64_t dilation;
  Dim pad_before;
  Dim pad_after;
};
/// For `Conv`, `ConvTranspose` and `Pool`; nothing while the rank is unknown.
std::optional<std::vector<WindowAxis>> window_axes(const Call& call);

struct ResizeAxis {
  size_t axis;
  Dim output;
  /// Output length over input length, as the coordinate formulas take it.
  double scale;
  double region_start;
  double region_end;
  /// The scale was given as a float, and so may stand for a fraction such as 1/3.
  bool has_rounded_scale = false;
};
/// The axes that the operands speak of; nothing while the rank is unknown.
std::optional<std::vector<ResizeAxis>> resize_axes(const Call& resize);

}  // namespace siskin
