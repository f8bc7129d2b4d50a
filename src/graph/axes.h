#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/arithmetic.h"

namespace siskin {

/// Counts a negative axis from the end. Fails on one out of range.
size_t resolve_axis(int64_t axis, size_t rank);
/// The same for several, in their order. Fails on one that is given twice.
std::vector<size_t> resolve_axes(std::span<const int64_t> axes, size_t rank);

/// The permutations between [N, C, spatial...] and [N, spatial..., C].
Ints to_channels_last(size_t rank);
Ints to_channels_first(size_t rank);
Ints inverse_permutation(std::span<const int64_t> permutation);

}  // namespace siskin
