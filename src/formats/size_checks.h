#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace siskin {

// What every reader checks of the sizes that a file claims.

/// These fail with `LimitExceeded`.
void check_node_count(size_t count);
void check_nesting(size_t depth);
void check_rank(std::string_view name, size_t rank);

/// The elements of a shape, without wrapping; infinite if a dimension is negative. Hold it to the
/// weight's data first, so that a false shape is the file's fault and no matter of limits.
double claimed_count(std::span<const int64_t> shape);

}  // namespace siskin
