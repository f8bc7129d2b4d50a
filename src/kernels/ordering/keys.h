#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/dtype.h"

namespace siskin {

/// Reads elements that lie `stride` apart as keys that ascend with them, or else descend. Both
/// zeros have one key, and NaN has the very last or the very first. No type is a narrow float.
void read_keys(DType dtype, const std::byte* data, size_t first, size_t stride, bool descending,
               std::span<uint64_t> keys);

}  // namespace siskin
