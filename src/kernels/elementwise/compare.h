#pragma once

#include "kernels/tiles.h"

namespace siskin {

using TileComparison = void (*)(const Frame& frame, const Tile& tile);

/// Null for the types that have no vector code.
TileComparison comparison_for(CompareKind kind, DType dtype);

}  // namespace siskin
