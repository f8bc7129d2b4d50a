// The maximum is subtracted first, so nothing overflows. A NaN reaches every result through the
// sum, and so does a row of nothing but -infinity.

#include <algorithm>
#include <array>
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
constexpr size_t kMaxColumns = 256;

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

/// The axis has a stride, and each lane is a softmax of its own. Every pass goes along the lines of
/// memory, which a stride of a power of two would otherwise evict before they are used up.
SISKIN_KERNEL void softmax_of_columns(const float* x, float* y, size_t length, size_t stride,
                                      size_t columns, bool log) {
  struct Lanes {
    F32 maximum;
    F32 total;
    /// What rounding took from the total, as in Kahan's summation.
    F32 lost;
    F32 offset;
  };
  std::array<Lanes, kMaxColumns / kLanes> states;
  const auto for_each_vector = [&](size_t lines, auto visit) {
    for (size_t first = 0; lines > 0; --lines, first += stride) {
      Lanes* state = states.data();
      for (size_t column = 0; column < columns; column += kLanes) {
        visit(*state++, first + column, columns - column);
      }
    }
  };
  for_each_vector(1, [&](Lanes& s, size_t at, size_t) { s = {.maximum = load(x + at)}; });
  for_each_vector(
      length, [&](Lanes& s, size_t at, size_t) { s.maximum = at_least(s.maximum, load(x + at)); });
  for_each_vector(length, [&](Lanes& s, size_t at, size_t room) {
    const F32 shifted = load(x + at) - s.maximum;
    const F32 power = exp_of_non_positive(shifted);
    const F32 term = power - s.lost;
    const F32 sum = s.total + term;
    s.lost = (sum - s.total) - term;
    s.total = sum;
    store_up_to(y + at, log ? shifted : power, room);
  });
  for_each_vector(1, [&](Lanes& s, size_t, size_t) {
    for (size_t lane = 0; log && lane < kLanes; ++lane) {
      s.offset[lane] = static_cast<float>(-std::log(double{s.total[lane]}));
    }
    if (log) s.total = splat(1);
  });
  for_each_vector(length, [&](Lanes& s, size_t at, size_t room) {
    store_up_to(y + at, load(y + at) / s.total + s.offset, room);
  });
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
                       std::clamp<size_t>(2 * lines & ~15U, 16, kMaxColumns), lines),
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
