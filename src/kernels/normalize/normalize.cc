#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using namespace simd;

struct Moments {
  double mean = 0;
  double mean_square = 0;
};

/// Of the distances from `origin`. Float32 sums are moved into doubles after each block.
SISKIN_KERNEL Moments moments_about(float origin, const float* x, size_t length) {
  constexpr size_t kBlock = 1024;
  const F32 shift = splat(origin);
  Moments sums;
  for (size_t at = 0; at < length;) {
    const size_t end = std::min(length, at + kBlock);
    F32 sum_a = {}, sum_b = {}, squares_a = {}, squares_b = {};
    for (; at + 8 <= end; at += 8) {
      const F32 a = load(x + at) - shift;
      const F32 b = load(x + at + 4) - shift;
      sum_a += a;
      sum_b += b;
      squares_a = multiply_add(a, a, squares_a);
      squares_b = multiply_add(b, b, squares_b);
    }
    for (; at < end; at += kLanes) {
      const F32 a = keep_first(load(x + at) - shift, end - at, F32{});
      sum_a += a;
      squares_a = multiply_add(a, a, squares_a);
    }
    sums.mean += sum_of_lanes(sum_a + sum_b);
    sums.mean_square += sum_of_lanes(squares_a + squares_b);
  }
  return {sums.mean / static_cast<double>(length), sums.mean_square / static_cast<double>(length)};
}

struct Normalization {
  op::Normalize attrs;
  size_t length;
  /// Null if absent.
  const float* scale;
  const float* bias;
};

SISKIN_KERNEL void normalize_row(Normalization n, const float* x, float* y) {
  // The variance cancels unless the origin is near the mean. Zero usually is; if not, a second
  // pass starts from the mean of the first, and what that leaves is subtracted separately.
  float origin = 0;
  Moments moments = moments_about(origin, x, n.length);
  if (!n.attrs.center) moments.mean = 0;
  if (n.attrs.center &&
      !(4 * moments.mean * moments.mean <= moments.mean_square && moments.mean_square < INFINITY)) {
    origin = static_cast<float>(moments.mean);
    moments = moments_about(origin, x, n.length);
  }
  const double variance = std::max(moments.mean_square - moments.mean * moments.mean, 0.0);
  const F32 factor = splat(1 / std::sqrt(static_cast<float>(variance + n.attrs.epsilon)));
  const F32 shift = splat(origin);
  const F32 rest = splat(static_cast<float>(moments.mean));
  F32 scale = splat(1);
  F32 bias = {};
  for (size_t at = 0; at < n.length; at += kLanes) {
    if (n.scale) scale = load(n.scale + at);
    if (n.bias) bias = load(n.bias + at);
    store_up_to(y + at, multiply_add((load(x + at) - shift - rest) * factor, scale, bias),
                n.length - at);
  }
}

}  // namespace

[[clang::minsize]] void prepare_normalize(TaskBuilder& b) {
  b.task.kernel = "normalize";
  b.task.in_place = 1;
  b.task.flops = 6 * static_cast<double>(b.output_count());
  const Sizes shape = b.shape(0);
  const op::Normalize attrs = b.attrs<op::Normalize>();
  const AroundAxis around(shape, resolve_axis(attrs.axis, shape.size()));
  const size_t length = around.length * around.inner;
  b.parallel(
      around.outer, 20 + 0.3 * static_cast<double>(length),
      [=, scales = b.has(1), shifts = b.has(2)](const Frame& frame, size_t begin, size_t end) {
        const Normalization n{attrs, length, scales ? frame.in<float>(1) : nullptr,
                              shifts ? frame.in<float>(2) : nullptr};
        for (size_t row = begin; row < end; ++row) {
          normalize_row(n, frame.in<float>(0) + row * length, frame.out<float>() + row * length);
        }
      });
}

}  // namespace siskin::kernels
