#include "base/arithmetic.h"

#include "base/error.h"

namespace siskin {

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) {
    fail(ErrorCode::LimitExceeded, "the size {} + {} does not fit 64 bits", {a, b});
  }
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    fail(ErrorCode::LimitExceeded, "the size {} x {} does not fit 64 bits", {a, b});
  }
  return product;
}

int64_t checked_product(std::span<const int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) product = checked_multiply(product, factor);
  return product;
}

Ints count_from(int64_t first, int64_t end) {
  Ints numbers;
  for (int64_t number = first; number < end; ++number) numbers.push_back(number);
  return numbers;
}

}  // namespace siskin
