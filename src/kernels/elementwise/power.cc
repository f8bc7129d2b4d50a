#include "kernels/elementwise/power.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise/vector_math.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

using namespace simd;
using F64 = double __attribute__((vector_size(16)));

/// Four lanes as doubles.
struct Wide {
  F64 low;
  F64 high;

  friend Wide operator+(Wide a, Wide b) { return {a.low + b.low, a.high + b.high}; }
  friend Wide operator-(Wide a, Wide b) { return {a.low - b.low, a.high - b.high}; }
  friend Wide operator*(Wide a, Wide b) { return {a.low * b.low, a.high * b.high}; }
  friend Wide operator/(Wide a, Wide b) { return {a.low / b.low, a.high / b.high}; }
};

SISKIN_INLINE Wide wide_constant(double x) {
  const auto pair = (F64)((I32)F64{x, x} ^ kOpaqueZeros);
  return {pair, pair};
}

SISKIN_INLINE Wide widen(F32 x) {
  return {(F64)wasm_f64x2_promote_low_f32x4((v128_t)x),
          (F64)wasm_f64x2_promote_low_f32x4((v128_t)__builtin_shufflevector(x, x, 2, 3, 2, 3))};
}

SISKIN_INLINE F32 narrow(Wide x) {
  return __builtin_shufflevector((F32)wasm_f32x4_demote_f64x2_zero((v128_t)x.low),
                                 (F32)wasm_f32x4_demote_f64x2_zero((v128_t)x.high), 0, 1, 4, 5);
}

/// Where `is_positive_normal`, within 3e-9 of its size.
SISKIN_INLINE Wide wide_log2(F32 x) {
  const auto [fraction, exponent] = split_log(x);
  const F32 s = (fraction - constant(1)) / (fraction + constant(1));
  const F32 z = s * s;
  const Wide one = wide_constant(1);
  const Wide rest = widen(z * polynomial(z, 1.0f / 11, 1.0f / 9, 1.0f / 7, 1.0f / 5, 1.0f / 3));
  const Wide first = (widen(fraction) - one) / (widen(fraction) + one);
  return widen(exponent) + first * wide_constant(2.8853900817779268) * (one + rest);
}

/// For sizes up to 200, within 3e-9.
SISKIN_INLINE F32 power_of_two(Wide t) {
  // Adding this rounds to an integer, and leaves its exponent field in the low bits.
  const Wide rounder = wide_constant(0x1.8p52 + 1023);
  const Wide shifted = t + rounder;
  const Wide r = (t - (shifted - rounder)) * wide_constant(0.6931471805599453);
  const F32 x = narrow(r);
  const F32 rest =
      x * polynomial(x, 1.0f / 40320, 1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6);
  const Wide fraction = wide_constant(1) + r + r * r * (wide_constant(0.5) + widen(rest));
  return narrow(fraction * Wide{(F64)wasm_i64x2_shl((v128_t)shifted.low, 52),
                                (F64)wasm_i64x2_shl((v128_t)shifted.high, 52)});
}

constexpr size_t kPiece = 128;

/// In two passes, since the processor cannot overlap the steps of a loop as long as both.
SISKIN_KERNEL void power_piece(BlockOperand base, BlockOperand exponent, size_t count, float* out) {
  const auto at = [](BlockOperand x, size_t i) {
    return x.splat ? splat(*x.data) : load(x.data + i);
  };
  Wide logs[kPiece / kLanes];
  for (size_t i = 0; i < count; i += kLanes)
    logs[i / kLanes] = widen(at(exponent, i)) * wide_log2(at(base, i));
  for (size_t i = 0; i < count; i += kLanes) {
    F32 result = power_of_two(logs[i / kLanes]);
    const F32 x = at(base, i);
    const F32 y = at(exponent, i);
    // A large exponent would magnify the logarithm's error.
    const I32 is_valid = is_positive_normal(x) & (abs(y) <= constant(24)) &
                         (abs(narrow(logs[i / kLanes])) < constant(200));
    if (!wasm_i32x4_all_true((v128_t)is_valid)) [[unlikely]] {
      for (size_t lane = 0; lane < kLanes; ++lane) {
        if (is_valid[lane] == 0) result[lane] = std::pow(x[lane], y[lane]);
      }
    }
    store_up_to(out + i, result, count - i);
  }
}

}  // namespace

void apply_power(Block block, BlockOperand base, BlockOperand exponent) {
  for (size_t row = 0; row < block.rows; ++row) {
    for (size_t first = 0; first < block.columns; first += kPiece) {
      const auto piece = [&](BlockOperand x) {
        return BlockOperand{x.data + row * x.stride + (x.splat ? 0 : first), 0, x.splat};
      };
      power_piece(piece(base), piece(exponent), std::min(kPiece, block.columns - first),
                  block.out + row * block.out_stride + first);
    }
  }
}

}  // namespace siskin
