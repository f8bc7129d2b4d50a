#pragma once

#include <wasm_simd128.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#define SISKIN_INLINE [[gnu::always_inline]] inline
/// Keeps an inner kernel a call of its own: V8 optimizes a function only for its next call.
#define SISKIN_KERNEL [[gnu::noinline]]

/// Has the compiler vectorize the loop that follows, for types too rare to write vector code for.
#ifdef __wasm__
#define SISKIN_VECTORIZE _Pragma("clang loop vectorize(assume_safety) interleave(disable)")
#else
#define SISKIN_VECTORIZE
#endif

namespace siskin::simd {

/// Four lanes, with the language's arithmetic and comparison operators.
using F32 = float __attribute__((vector_size(16)));
using I32 = int32_t __attribute__((vector_size(16)));

inline constexpr size_t kLanes = 4;

SISKIN_INLINE F32 splat(float x) { return F32{x, x, x, x}; }

SISKIN_INLINE F32 load(const float* from) {
  F32 v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

SISKIN_INLINE void store(float* to, F32 v) { std::memcpy(to, &v, sizeof v); }

/// Stores the first one to three lanes.
SISKIN_INLINE void store_first(float* to, F32 v, size_t count) {
  to[0] = v[0];
  if (count > 1) to[1] = v[1];
  if (count > 2) to[2] = v[2];
}

/// a * b + c, in one rounding where the engine has it.
SISKIN_INLINE F32 multiply_add(F32 a, F32 b, F32 c) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  return a * b + c;
#endif
}

/// One instruction each. A NaN in `x` passes; one in `bound` does not.
SISKIN_INLINE F32 at_least(F32 x, F32 bound) {
  return (F32)wasm_f32x4_pmax((v128_t)x, (v128_t)bound);
}
SISKIN_INLINE F32 at_most(F32 x, F32 bound) {
  return (F32)wasm_f32x4_pmin((v128_t)x, (v128_t)bound);
}
SISKIN_INLINE F32 clamp(F32 x, F32 low, F32 high) { return at_most(at_least(x, low), high); }

/// A NaN on either side passes. Cheaper than `f32x4.min` and `max`, which also order the zeros.
SISKIN_INLINE F32 max(F32 a, F32 b) { return (F32)((I32)at_least(a, b) | (b != b)); }
SISKIN_INLINE F32 min(F32 a, F32 b) { return (F32)((I32)at_most(a, b) | (b != b)); }

/// `mask` is the result of a comparison.
SISKIN_INLINE F32 select(I32 mask, F32 if_set, F32 if_clear) {
#ifdef __wasm_relaxed_simd__
  return (F32)__builtin_wasm_relaxed_laneselect_i32x4((I32)if_set, (I32)if_clear, mask);
#else
  return (F32)(((I32)if_set & mask) | ((I32)if_clear & ~mask));
#endif
}

SISKIN_INLINE F32 abs(F32 x) { return (F32)wasm_f32x4_abs((v128_t)x); }
SISKIN_INLINE F32 sqrt(F32 x) { return (F32)wasm_f32x4_sqrt((v128_t)x); }
SISKIN_INLINE float sum_of_lanes(F32 v) { return (v[0] + v[1]) + (v[2] + v[3]); }

/// Pins a result at its place in the code. V8 keeps LLVM's order, which would otherwise hoist the
/// loads of a tile and spill its sums.
SISKIN_INLINE F32 in_order(F32 v) {
#ifdef __wasm__
  asm volatile("" : "+r"(v));
#endif
  return v;
}

/// Copies a 4x4 block with its rows and columns swapped. The strides are in elements.
SISKIN_INLINE void transpose_4x4(const float* from, size_t from_stride, float* to,
                                 size_t to_stride) {
  const F32 a = load(from);
  const F32 b = load(from + from_stride);
  const F32 c = load(from + 2 * from_stride);
  const F32 d = load(from + 3 * from_stride);
  const F32 ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const F32 ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const F32 cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const F32 cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store(to + to_stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store(to + 2 * to_stride, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store(to + 3 * to_stride, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

}  // namespace siskin::simd
