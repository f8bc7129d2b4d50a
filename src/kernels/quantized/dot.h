#pragma once

#include "kernels/quantized/bytes.h"

// The relaxed dot product of bytes is defined only where its input fits 7 bits. Some processors do
// all 8 exactly, as unsigned or as signed. The baseline and the optimizing compiler may choose
// different instructions, so each kernel probes its own on entry, and declines if they are inexact.

namespace siskin::quantized {

#ifdef __wasm_relaxed_simd__

/// Adds four products to each lane. The weights are signed.
SISKIN_INLINE v128_t dot(v128_t weights, v128_t input, v128_t sums) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, input, sums);
}

/// The extreme weights by the bytes 0xFF and 0x80. Volatile, or a compiler would do the product.
inline volatile U32 probe_operands[2] = {{0x8080'8080, 0x8080'8080, 0x7F7F'7F7F, 0x7F7F'7F7F},
                                         {0xFFFF'FFFF, 0x8080'8080, 0xFFFF'FFFF, 0x8080'8080}};

SISKIN_INLINE bool dot_is_exact(bool as_signed) {
  static constexpr I32 kExact[2] = {{4 * -128 * 255, 4 * -128 * 128, 4 * 127 * 255, 4 * 127 * 128},
                                    {4 * -128 * -1, 4 * -128 * -128, 4 * 127 * -1, 4 * 127 * -128}};
  const auto sums = (I32)dot((v128_t)probe_operands[0], (v128_t)probe_operands[1], v128_t{});
  return wasm_i32x4_all_true((v128_t)(sums == kExact[as_signed]));
}

#else

/// Never reached: the kernels that call it compile to nothing.
SISKIN_INLINE v128_t dot(v128_t /*weights*/, v128_t /*input*/, v128_t sums) { return sums; }
SISKIN_INLINE bool dot_is_exact(bool /*as_signed*/) { return false; }

#endif

SISKIN_INLINE v128_t pinned(v128_t v) { return (v128_t)simd::in_order((F32)v); }

}  // namespace siskin::quantized
