#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "graph/dtype.h"

namespace siskin {

/// An integer that ascends with a float. Both zeros have one key, and NaN has the highest.
template <class Float>
uint64_t key_of(Float x) {
  using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
  constexpr size_t kTop = 8 * sizeof(Float) - 1;
  const auto bits = std::bit_cast<Bits>(x + Float{0});
  const Bits key = bits ^ ((0 - (bits >> kTop)) | Bits{1} << kTop);
  return std::isnan(x) ? UINT64_MAX : uint64_t{key} << (63 - kTop);
}

/// Reads elements that lie `stride` apart as keys that ascend with them, or else descend. No type
/// is a narrow float.
void read_keys(DType dtype, const std::byte* data, size_t first, size_t stride, bool descending,
               std::span<uint64_t> keys);

}  // namespace siskin
