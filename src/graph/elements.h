#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/dtype.h"

// Every numeric type is read as, and written from, double or int64. One generic loop then serves
// all the types that have no fast kernel. `first` counts elements, also of types below a byte.

namespace siskin {

void read_elements(DType dtype, const std::byte* data, size_t first, std::span<double> into);
/// uint64 keeps its bit pattern. Floats are truncated, and saturate.
void read_elements(DType dtype, const std::byte* data, size_t first, std::span<int64_t> into);

/// Rounds to the nearest even float, or truncates to an integer. `saturate` concerns the 8-bit
/// floats, and turns what is too large into their largest number.
void write_elements(DType dtype, std::byte* data, size_t first, std::span<const double> from,
                    bool saturate = true);
/// Integers wrap.
void write_elements(DType dtype, std::byte* data, size_t first, std::span<const int64_t> from);

}  // namespace siskin
