#pragma once

#include <cstddef>

#include "kernels/tiles.h"

namespace siskin {

/// Copies a tile of pieces that are `unit` bytes long. Its strides are in bytes, the destination's
/// first; `to` and `from` point at its first piece.
void copy_tile(std::byte* to, const std::byte* from, LoopAxis rows, LoopAxis columns, size_t unit);

}  // namespace siskin
