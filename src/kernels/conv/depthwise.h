#pragma once

#include "base/function_ref.h"
#include "kernels/conv/conv.h"

// The float32 depthwise kernel for a piece of one line, wherever its input lies.

namespace siskin::conv {

/// Seven or eight sums, a row of weights and an input fill V8's 15 registers.
inline constexpr int kStrip = 7;

/// A line of the input that a row of the kernel reads, and that row's weights.
struct KernelRow {
  /// From the start of the input, in bytes.
  size_t input;
  /// From the start of the packed weights, in floats.
  size_t weights;
};

/// Packed weights are, for each four channels, their bias and then their taps. The last four
/// overlap those before them, so every vector is whole.
struct Strips {
  const std::byte* input;
  const float* weights;
  const KernelRow* rows;
  const KernelRow* rows_end;
  size_t channels;
  size_t floats_per_vector;
  SlidingAxis x;
  /// The bounds of the results, if they have any.
  const op::Unary* clamp = nullptr;
};

size_t floats_per_vector(size_t taps);
/// The bias may be null.
Buffer pack_strips(const float* weights, const float* bias, size_t channels, size_t taps);

/// Lists the kernel's rows that fall inside the input, and returns the end of the list. `locate`
/// turns the offset of a line in the whole input into that in the strips' input, in elements.
KernelRow* list_rows(const Geometry& g, Geometry::Line line, KernelRow* rows,
                     FunctionRef<size_t(int kz, int y, size_t offset)> locate);

/// Does the pixels from `from` up to `to`.
void convolve_line(const Strips& s, int from, int to, float* out);

}  // namespace siskin::conv
