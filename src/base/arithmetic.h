#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace siskin {

using Ints = std::vector<int64_t>;
using Floats = std::vector<float>;

/// These fail with `LimitExceeded` rather than wrap.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);
int64_t checked_product(std::span<const int64_t> factors);

/// For a `value` that is not negative.
template <class T>
constexpr T divide_up(T value, T divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// `first`, `first + 1`, … up to but without `end`.
Ints count_from(int64_t first, int64_t end);

}  // namespace siskin
