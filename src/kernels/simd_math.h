#pragma once

#include "kernels/simd.h"

// Transcendental functions on four lanes. Each is within 5e-7 of the true value, relatively,
// reaches its limits exactly, and lets NaN pass. The coefficients are minimax fits of the relative
// error.

namespace siskin::simd {

/// Zeros that the compilers cannot see through.
extern const I32 kOpaqueZeros;

/// `splat` for a literal inside a loop. V8 builds a literal vector anew on every trip, in three
/// instructions; this one is made before the loop, and kept.
SISKIN_INLINE F32 constant(float x) { return (F32)((I32)splat(x) ^ kOpaqueZeros); }

/// Horner's rule, from the highest power down.
template <class... Lower>
SISKIN_INLINE F32 polynomial(F32 x, float highest, Lower... lower) {
  F32 sum = constant(highest);
  ((sum = multiply_add(sum, x, constant(lower))), ...);
  return sum;
}

/// e^x = fraction * 2^n.
struct SplitExp {
  using Bits = uint32_t __attribute__((vector_size(16)));
  F32 fraction;
  /// The low bits are n + 127, as a float's exponent field has it.
  Bits exponent;
};

SISKIN_INLINE SplitExp split_exp(F32 x) {
  // Adding 1.5 * 2^23 rounds to an integer. ln 2 is in two parts, so that n * ln 2 loses nothing.
  const F32 rounder = constant(0x1.8p23f + 127);
  const F32 shifted = multiply_add(x, constant(1.44269504f), rounder);
  const F32 n = shifted - rounder;
  const F32 rest =
      multiply_add(n, constant(2.12194440e-4f), multiply_add(n, constant(-0.693359375f), x));
  return {polynomial(rest, 0.00829031505f, 0.0418979302f, 0.166676357f, 0.499991506f, 0.999999702f,
                     1.0f),
          (SplitExp::Bits)shifted};
}

/// e^x for x up to 0, in fewer instructions than `exp`. What is too small for a normal float is 0.
SISKIN_INLINE F32 exp_of_non_positive(F32 x) {
  // At -88 the exponent field is 0, and so is the power.
  const SplitExp split = split_exp(at_least(x, constant(-88.0f)));
  return split.fraction * (F32)(split.exponent << 23);
}

SISKIN_INLINE F32 exp(F32 x) {
  const SplitExp split = split_exp(clamp(x, constant(-105.0f), constant(89.0f)));
  // 2^n may be no normal float, so it comes as two factors whose exponent fields sum to n + 254.
  const SplitExp::Bits both = split.exponent + (127 ^ (SplitExp::Bits)kOpaqueZeros);
  const SplitExp::Bits half = both >> 1;
  return split.fraction * (F32)(half << 23) * (F32)((both - half) << 23);
}

SISKIN_INLINE F32 sigmoid(F32 x) {
  const F32 small = exp_of_non_positive((F32)((I32)x | (I32)constant(-0.0f)));
  return select(x < F32{}, small, constant(1)) / (small + constant(1));
}

SISKIN_INLINE F32 tanh(F32 x) {
  // The quotient reaches 1 at this bound.
  x = clamp(x, constant(-8.34375f), constant(8.34375f));
  const F32 z = x * x;
  const F32 p = polynomial(z, 1.43330308e-8f, 2.12993891e-5f, 0.00353707885f, 0.134158596f, 1.0f);
  const F32 q = polynomial(z, 8.17189118e-7f, 3.35377292e-4f, 0.026034493f, 0.467491865f, 1.0f);
  return clamp(x * p / q, constant(-1), constant(1));
}

SISKIN_INLINE F32 erf(F32 x) {
  // The quotient reaches 1 at this bound.
  x = clamp(x, constant(-3.75390625f), constant(3.75390625f));
  const F32 z = x * x;
  const F32 p = polynomial(z, 2.2821846e-6f, 2.7598039e-4f, 0.00303688156f, 0.0505000241f,
                           0.172416165f, 1.12837923f);
  const F32 q =
      polynomial(z, 4.00402751e-5f, 0.00100034487f, 0.013494608f, 0.106793687f, 0.486134529f, 1.0f);
  return clamp(x * p / q, constant(-1), constant(1));
}

}  // namespace siskin::simd
