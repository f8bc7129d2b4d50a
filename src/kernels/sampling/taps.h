#pragma once

#include <cstdint>

namespace siskin {

/// A pixel, and how much it counts.
struct PixelTap {
  uint32_t place;
  double weight;
};

}  // namespace siskin
