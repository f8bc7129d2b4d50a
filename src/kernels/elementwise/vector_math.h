#pragma once

#include "kernels/simd_math.h"

// The rarer functions on four lanes, from their series. Each is within 5e-7 of the true value.

namespace siskin::simd {

/// 2 atanh(s), which is log((1 + s) / (1 - s)), for |s| up to 1/3.
SISKIN_INLINE F32 log_of_ratio(F32 s) {
  return s * polynomial(s * s, 2.0f / 13, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2.0f);
}

SISKIN_INLINE I32 is_positive_normal(F32 x) {
  return (x >= constant(0x1p-126f)) & (x < constant(0x1p127f));
}

/// x = fraction * 2^exponent, with the fraction between sqrt(1/2) and sqrt(2).
struct SplitLog {
  F32 fraction;
  F32 exponent;
};

/// This and `log` hold where `is_positive_normal`.
SISKIN_INLINE SplitLog split_log(F32 x) {
  const I32 n = ((I32)x - (I32)constant(0.70710678f)) >> 23;
  return {(F32)((I32)x - (n << 23)), (F32)wasm_f32x4_convert_i32x4((v128_t)n)};
}

SISKIN_INLINE F32 log(F32 x) {
  const auto [fraction, exponent] = split_log(x);
  return multiply_add(exponent, constant(0.69314718f),
                      log_of_ratio((fraction - constant(1)) / (fraction + constant(1))));
}

SISKIN_INLINE F32 softplus(F32 x) {
  const F32 small = exp_of_non_positive(-abs(x));
  return at_least(x, F32{}) + log_of_ratio(small / (small + constant(2)));
}

/// e^x - 1 for x up to 0, through tanh, which does not cancel near 0.
SISKIN_INLINE F32 expm1_of_non_positive(F32 x) {
  const F32 half = tanh(x * constant(0.5f));
  return (half + half) / (constant(1) - half);
}

SISKIN_INLINE F32 atan(F32 x) {
  // One division brings the argument within tan(pi / 8), at an angle of 0, pi / 4 or pi / 2.
  const F32 size = abs(x);
  const F32 one = constant(1);
  const I32 is_far = size > constant(2.41421356f);
  const I32 is_near = size < constant(0.41421356f);
  const F32 t = select(is_near, size, select(is_far, -one, size - one)) /
                select(is_near, one, select(is_far, size, size + one));
  const F32 base =
      select(is_near, F32{}, select(is_far, constant(1.57079633f), constant(0.78539816f)));
  const F32 series = polynomial(t * t, -1.0f / 15, 1.0f / 13, -1.0f / 11, 1.0f / 9, -1.0f / 7,
                                1.0f / 5, -1.0f / 3, 1.0f);
  return (F32)((I32)multiply_add(t, series, base) | ((I32)x & (I32)constant(-0.0f)));
}

SISKIN_INLINE I32 is_moderate_angle(F32 x) { return abs(x) < constant(8192); }

/// sin(x + quarters * pi / 2), where `is_moderate_angle`. The error is absolute.
SISKIN_INLINE F32 sine(F32 x, F32 quarters) {
  const F32 rounder = constant(0x1.8p23f);
  const F32 shifted = multiply_add(x, constant(0.31830989f), quarters * constant(0.5f)) + rounder;
  const F32 n = multiply_add(quarters, constant(-0.5f), shifted - rounder);
  // The first two parts of pi are so short that their products with n are exact.
  F32 rest = multiply_add(n, constant(-3.140625f), x);
  rest = multiply_add(n, constant(-9.67502593994140625e-4f), rest);
  rest = multiply_add(n, constant(-1.509957990978376432e-7f), rest);
  const F32 y = rest * polynomial(rest * rest, -1.0f / 39916800, 1.0f / 362880, -1.0f / 5040,
                                  1.0f / 120, -1.0f / 6, 1.0f);
  return (F32)((I32)clamp(y, constant(-1), constant(1)) ^ (I32)((SplitExp::Bits)shifted << 31));
}

}  // namespace siskin::simd
