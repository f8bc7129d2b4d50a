#pragma once

#include <cstddef>
#include <cstdint>

namespace siskin {

inline constexpr size_t kMaxRank = 32;
/// Of loops and branches inside each other.
inline constexpr size_t kMaxNesting = 64;
inline constexpr size_t kMaxNodes = 1'000'000;
/// Keeps every offset within a tensor inside a signed 32-bit integer.
inline constexpr int64_t kMaxTensorBytes = 0x7FFF'0000;

}  // namespace siskin
