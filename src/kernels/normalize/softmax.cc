// The maximum is subtracted first, so nothing overflows. A NaN reaches every result through the
// sum, and so does a row of nothing but -infinity.

#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "kernels/registry.h"
#include "kernels/simd_math.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using namespace simd;

/// Float32 sums are moved into a double after this many elements.
constexpr size_t kSumBlock = 512;
constexpr size_t kMaxColumns = 64;

SISKIN_INLINE F32 maximum_of(const float* x, size_t length) {
  F32 a = splat(-INFINITY), b = a;
  size_t at = 0;
  for (; at + 8 <= length; at += 8) {
    a = at_least(a, load(x + at));
    b = at_least(b, load(x + at + 4));
  }
  for (; at < length; at += kLanes) a = at_least(a, keep_first(load(x + at), length - at, a));
  a = at_least(a, b);
  a = at_least(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
  return at_least(a, __builtin_shufflevector(a, a, 1, 0, 3, 2));
}

/// The axis is the innermost one.
SISKIN_KERNEL void softmax_of_row(const float* x, float* y, size_t length, bool log) {
  const F32 maximum = maximum_of(x, length);
  const size_t whole = length - length % kLanes;
  double total = 0;
  for (size_t at = 0; at < whole;) {
    F32 sum = {};
    for (const size_t end = std::min(whole, at + kSumBlock); at < end; at += kLanes) {
      const F32 shifted = load(x + at) - maximum;
      const F32 power = exp_of_non_positive(shifted);
      store(y + at, log ? shifted : power);
      sum += power;
    }
    total += sum_of_lanes(sum);
  }
  F32 tail = {};
  if (whole < length) {
    const F32 shifted = keep_first(load(x + whole) - maximum, length - whole, splat(-INFINITY));
    const F32 power = exp_of_non_positive(shifted);
    tail = log ? shifted : power;
    total += sum_of_lanes(power);
  }
  const F32 factor = splat(log ? 1 : 1 / static_cast<float>(total));
  const F32 offset = splat(log ? static_cast<float>(-std::log(total)) : 0);
  for (size_t at = 0; at < whole; at += kLanes)
    store(y + at, multiply_add(load(y + at), factor, offset));
  if (whole < length) store_first(y + whole, multiply_add(tail, factor, offset), length - whole);
}

/// The axis has a stride, and each lane is a softmax of its own.
SISKIN_KERNEL void softmax_of_columns(const float* x, float* y, size_t length, size_t stride,
                                      size_t columns, bool log) {
  const size_t end = length * stride;
  for (size_t column = 0; column < columns; column += kLanes, x += kLanes, y += kLanes) {
    const size_t room = columns - column;
    F32 maximum = load(x);
    for (size_t at = stride; at < end; at += stride) maximum = at_least(maximum, load(x + at));
    F32 total = {};
    F32 lost = {};
    for (size_t at = 0; at < end; at += stride) {
      const F32 shifted = load(x + at) - maximum;
      const F32 power = exp_of_non_positive(shifted);
      store_up_to(y + at, log ? shifted : power, room);
      // Kahan's summation.
      const F32 sum = total + (power - lost);
      lost = (sum - total) - (power - lost);
      total = sum;
    }
    const F32 factor = log ? splat(1) : 1 / total;
    F32 offset = {};
    for (size_t lane = 0; log && lane < kLanes; ++lane) {
      offset[lane] = static_cast<float>(-std::log(double{total[lane]}));
    }
    for (size_t at = 0; at < end; at += stride) {
      store_up_to(y + at, multiply_add(load(y + at), factor, offset), room);
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_softmax(TaskBuilder& b) {
  b.task.kernel = "softmax";
  b.task.in_place = 1;
  b.task.flops = 5 * static_cast<double>(b.output_count());
  const Sizes shape = b.shape(0);
  const bool log = b.attrs<op::Softmax>().log;
  const AroundAxis around(shape, resolve_axis(b.attrs<op::Softmax>().axis, shape.size()));
  const size_t lines = Tiling::kElements / around.length;
  for_each_tile(b,
                Tiling({{around.outer}, {around.inner}},
                       std::clamp<size_t>(lines & ~15U, 16, kMaxColumns), lines),
                (around.inner == 1 ? 12 : 1) + 0.6 * static_cast<double>(around.length),
                [=](const Frame& frame, const Tile& tile) {
                  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
                    const size_t first = row * around.length * around.inner + tile.first_column;
                    const float* const x = frame.in<float>(0) + first;
                    float* const y = frame.out<float>() + first;
                    if (around.inner == 1) {
                      softmax_of_row(x, y, around.length, log);
                    } else {
                      softmax_of_columns(x, y, around.length, around.inner, tile.columns.size, log);
                    }
                  }
                });
}

}  // namespace siskin::kernels
