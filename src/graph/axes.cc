#include "graph/axes.h"

#include <algorithm>

#include "base/error.h"

namespace siskin {

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    invalid_model("axis {} is out of range for a tensor of rank {}", {axis, rank});
  }
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

std::vector<size_t> resolve_axes(std::span<const int64_t> axes, size_t rank) {
  std::vector<size_t> resolved;
  for (const int64_t axis : axes) {
    const size_t place = resolve_axis(axis, rank);
    if (std::ranges::find(resolved, place) != resolved.end()) {
      invalid_model("axis {} is given twice", {axis});
    }
    resolved.push_back(place);
  }
  return resolved;
}

Ints to_channels_last(size_t rank) {
  Ints permutation = count_from(1, static_cast<int64_t>(rank) + 1);
  permutation.front() = 0;
  permutation.back() = 1;
  return permutation;
}

Ints to_channels_first(size_t rank) { return inverse_permutation(to_channels_last(rank)); }

Ints inverse_permutation(std::span<const int64_t> permutation) {
  Ints inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) {
    inverse[resolve_axis(permutation[i], permutation.size())] = static_cast<int64_t>(i);
  }
  return inverse;
}

}  // namespace siskin
