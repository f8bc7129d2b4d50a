#pragma once

#include "graph/ops.h"

// Reading an image between its pixels, in float32 or float64.

namespace siskin::op {

/// (x[N, C, spatial...], grid[N, any..., D]) gives [N, C, any...], with D from 1 to 3 spatial axes.
/// A point of the grid starts with its coordinate on the last axis.
struct Sample {
  enum class Mode : uint8_t { Linear, Nearest, Cubic };
  enum class Outside : uint8_t { Zeros, Border, Reflection };
  enum class Coordinates : uint8_t {
    /// -1 and 1 are the outer edges of the first and last pixel.
    Edges,
    /// -1 and 1 are their centers.
    Centers,
    /// 0 is the center of the first pixel, and 1 that of the second.
    Pixels,
  };
  Mode mode = Mode::Linear;
  Outside outside = Outside::Zeros;
  Coordinates coordinates = Coordinates::Edges;
  SISKIN_OP(Sample, mode, outside, coordinates)
};

/// (x[N, C, H, W], boxes[R, 4], images[R]) cuts each box (left, top, right, bottom) of its image
/// into bins, and gives one number for each: [R, C, height, width].
struct RoiPool {
  enum class Kind : uint8_t {
    /// The mean of bilinear samples.
    AlignAverage,
    /// The largest of the samples' weighted pixels, as ONNX's RoiAlign has it.
    AlignMax,
    /// The largest pixel, with the box rounded to whole pixels.
    Max,
  };
  Kind kind = Kind::AlignAverage;
  int64_t height = 1;
  int64_t width = 1;
  /// For each bin and axis. With 0, about one for each pixel.
  int64_t samples = 0;
  float scale = 1;
  /// Moves the box back by half a pixel. Without it, a box is at least one pixel wide and high.
  bool half_pixel = true;
  SISKIN_OP(RoiPool, kind, height, width, samples, scale, half_pixel)
};

}  // namespace siskin::op
