#pragma once

#include <algorithm>
#include <array>

#include "graph/primitives.h"

namespace siskin {

/// How the window of a convolution or a pooling slides along one axis. The shape rule has made sure
/// that positions fit an int.
struct SlidingAxis {
  int input = 1;
  int output = 1;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int pad = 0;
  int pad_after = 0;

  /// The taps of one window that fall inside the input.
  struct Taps {
    int first;
    int count;
    /// Where the first lies in the input, or 0 if there is none.
    int start;
  };

  /// Where a tap of an output's window lies in the input, perhaps outside it.
  [[nodiscard]] int source(int position, int tap = 0) const {
    return position * stride + tap * dilation - pad;
  }
  [[nodiscard]] int extent() const { return (kernel - 1) * dilation + 1; }
  [[nodiscard]] bool is_pointwise() const { return kernel == 1 && stride == 1 && output == input; }
  [[nodiscard]] bool contains(int at) const {
    return static_cast<unsigned>(at) < static_cast<unsigned>(input);
  }
  /// How many taps of an output's window lie before `end`.
  [[nodiscard]] int taps_before(int position, int end) const {
    const int from = source(position);
    return end <= from ? 0 : std::min(kernel, (end - from - 1) / dilation + 1);
  }
  [[nodiscard]] Taps inside(int position) const {
    const int first = taps_before(position, 0);
    const int count = taps_before(position, input) - first;
    return {first, count, count > 0 ? source(position, first) : 0};
  }
};

/// Depth, height and width. Fewer than three spatial axes have neutral ones in front.
std::array<SlidingAxis, 3> sliding_axes(const Call& call);

}  // namespace siskin
