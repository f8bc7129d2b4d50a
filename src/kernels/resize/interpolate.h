#pragma once

#include "kernels/resize/taps.h"
#include "kernels/tiles.h"

namespace siskin {

/// One axis of [outer, length, inner]: a tile's rows are outputs, and its columns are inner.
void interpolate_axis(const ResizeTaps& taps, size_t inner, const Tile& tile, const float* from,
                      float* to);

/// Two axes of [outer, height, width, inner] at once, each with two taps: a tile's rows and columns
/// are output pixels.
void interpolate_bilinear(const ResizeTaps& y, const ResizeTaps& x, size_t inner, const Tile& tile,
                          const float* from, float* to);

}  // namespace siskin
