#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/shapes/geometry.h"

namespace siskin {

/// Where each output of one resized axis reads, and with what weight.
struct ResizeTaps {
  ResizeTaps(const op::Resize& attrs, const ResizeAxis& along, size_t input_length);

  size_t axis;
  size_t input;
  size_t output;
  size_t per_output = 1;
  /// `per_output` for each output, all inside the input. Nearest has no weights.
  std::vector<uint32_t> places;
  Floats weights;
  /// The same weights for float64.
  std::vector<double> exact_weights;
  /// The outputs before and after this range take the extrapolation value.
  size_t first_inside = 0;
  size_t end_inside = 0;
};

}  // namespace siskin
