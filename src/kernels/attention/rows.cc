#include "kernels/attention/rows.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "kernels/simd_math.h"
#include "kernels/simd_memory.h"

namespace siskin::attention {
namespace {

using namespace simd;

/// Float32 sums are moved into a double after this many elements.
constexpr size_t kSumBlock = 512;

SISKIN_INLINE F32 add_pairs(F32 a, F32 b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

template <size_t kVectors>
SISKIN_INLINE void add_columns(const float* weights, const float* values, size_t stride,
                               size_t count, float* result) {
  F32 sums[kVectors] = {};
  for (const float* end = weights + count; weights != end; ++weights, values += stride) {
    const F32 weight = splat(*weights);
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i)
      sums[i] = multiply_add(weight, load(values + i * kLanes), sums[i]);
  }
#pragma unroll
  for (size_t i = 0; i < kVectors; ++i)
    store(result + i * kLanes, load(result + i * kLanes) + sums[i]);
}

SISKIN_KERNEL void cap(float* scores, size_t count, float factor) {
  for (size_t at = 0; at < count; at += kLanes)
    store(scores + at, tanh(load(scores + at) * factor));
}

}  // namespace

// Four keys at a time share the loads of the query, and their sums become one vector.
SISKIN_KERNEL void multiply_keys(const float* query, Matrix keys, size_t count, float* scores) {
  const size_t whole = keys.columns - keys.columns % kLanes;
  for (size_t key = 0; key < count; key += kLanes) {
    const float* rows[kLanes];
    F32 sums[kLanes] = {};
#pragma unroll
    for (size_t i = 0; i < kLanes; ++i)
      rows[i] = keys.data + std::min(key + i, count - 1) * keys.stride;
    for (size_t at = 0; at < whole; at += kLanes) {
      const F32 x = load(query + at);
#pragma unroll
      for (size_t i = 0; i < kLanes; ++i) sums[i] = multiply_add(x, load(rows[i] + at), sums[i]);
    }
    if (whole < keys.columns) {
#pragma unroll
      for (size_t i = 0; i < kLanes; ++i) {
        sums[i] +=
            keep_first(load(query + whole) * load(rows[i] + whole), keys.columns - whole, F32{});
      }
    }
    store(scores + key, add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3])));
  }
}

SISKIN_KERNEL void add_values(const float* weights, Matrix values, size_t count, float* result) {
  constexpr size_t kWide = 8;
  size_t at = 0;
  for (; at + kWide * kLanes <= values.columns; at += kWide * kLanes)
    add_columns<kWide>(weights, values.data + at, values.stride, count, result + at);
  for (; at < values.columns; at += kLanes)
    add_columns<1>(weights, values.data + at, values.stride, count, result + at);
}

SISKIN_KERNEL float weigh(float* scores, size_t count, const Scoring& scoring) {
  const bool caps = scoring.softcap != 0;
  if (caps) cap(scores, count, scoring.scale / scoring.softcap);
  const F32 factor = splat(caps ? scoring.softcap : scoring.scale);
  const float* const mask = scoring.mask_stride != 0 ? scoring.mask : nullptr;
  const F32 addend = splat(scoring.mask && !mask ? *scoring.mask : 0);
  const auto score = [&](size_t at) {
    return multiply_add(load(scores + at), factor, mask ? load(mask + at) : addend);
  };

  // A finite maximum leaves a row of nothing but -infinity with zeros.
  F32 maximum = splat(std::max(-FLT_MAX, scoring.sink));
  size_t at = 0;
  for (; at + 2 * kLanes <= count; at += 2 * kLanes) {
    const F32 first = score(at);
    const F32 second = score(at + kLanes);
    store(scores + at, first);
    store(scores + at + kLanes, second);
    maximum = at_least(maximum, at_least(first, second));
  }
  for (; at < count; at += kLanes) {
    const F32 last = keep_first(score(at), count - at, splat(-INFINITY));
    store(scores + at, last);
    maximum = at_least(maximum, last);
  }
  maximum = at_least(maximum, __builtin_shufflevector(maximum, maximum, 2, 3, 0, 1));
  maximum = at_least(maximum, __builtin_shufflevector(maximum, maximum, 1, 0, 3, 2));

  double total = scoring.sink == -INFINITY ? 0 : std::exp(double{scoring.sink - maximum[0]});
  for (at = 0; at < count;) {
    F32 sum = {};
    for (const size_t end = std::min(count, at + kSumBlock); at < end; at += kLanes) {
      const F32 power = exp_of_non_positive(load(scores + at) - maximum);
      store(scores + at, power);
      sum += power;
    }
    total += sum_of_lanes(sum);
  }
  return static_cast<float>(total);
}

SISKIN_KERNEL void scale_row(const float* from, float factor, size_t count, float* to) {
  for (size_t at = 0; at < count; at += kLanes)
    store_up_to(to + at, load(from + at) * factor, count - at);
}

}  // namespace siskin::attention
