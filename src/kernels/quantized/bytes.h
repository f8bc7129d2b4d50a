#pragma once

#include "graph/ops/quantized.h"
#include "kernels/simd_math.h"
#include "kernels/simd_memory.h"

// Vectors of 8-bit integers. Kernels see int8 as uint8 with the top bit flipped, which adds 128 to
// the numbers and their zero point alike, so one loop serves both types.

namespace siskin::quantized {

using simd::F32;
using simd::I32;
/// Sums wrap.
using U32 = uint32_t __attribute__((vector_size(16)));

/// What turns a byte of this type into an unsigned one, by exclusive or.
inline uint8_t flip_of(DType dtype) { return dtype == DType::Int8 ? 0x80 : 0; }

inline int byte_at(DType dtype, const std::byte* from) {
  return (static_cast<int>(*from) ^ flip_of(dtype)) - flip_of(dtype);
}

SISKIN_INLINE v128_t load_bytes(const void* from) { return simd::read<v128_t>(from); }

/// Stores the bytes that fit in `room`.
SISKIN_INLINE void store_bytes(void* to, v128_t bytes, size_t room) {
  if (room >= sizeof bytes) [[likely]] {
    simd::write(to, bytes);
  } else if (room == 8) {
    simd::write(to, wasm_i64x2_extract_lane(bytes, 0));
  } else {
    const v128_t last = bytes;
    simd::copy_bytes(to, &last, room);
  }
}

SISKIN_INLINE F32 to_float(v128_t integers) { return (F32)wasm_f32x4_convert_i32x4(integers); }

/// Sixteen numbers in their order.
struct Floats16 {
  F32 quarters[4];
};

/// Takes the zero point off sixteen bytes.
class Widening {
 public:
  Widening(DType dtype, int zero_point)
      : flip_(wasm_u8x16_splat(flip_of(dtype))),
        zero_point_(wasm_i16x8_splat(static_cast<int16_t>(zero_point + flip_of(dtype)))) {}

  SISKIN_INLINE Floats16 operator()(v128_t bytes) const {
    bytes = wasm_v128_xor(bytes, flip_);
    const v128_t low = wasm_i16x8_sub(wasm_u16x8_extend_low_u8x16(bytes), zero_point_);
    const v128_t high = wasm_i16x8_sub(wasm_u16x8_extend_high_u8x16(bytes), zero_point_);
    return {{to_float(wasm_i32x4_extend_low_i16x8(low)),
             to_float(wasm_i32x4_extend_high_i16x8(low)),
             to_float(wasm_i32x4_extend_low_i16x8(high)),
             to_float(wasm_i32x4_extend_high_i16x8(high))}};
  }

 private:
  v128_t flip_;
  v128_t zero_point_;
};

/// Rounds floats to bytes, as `IntegerResult` says. NaN gives the lower bound.
class Narrowing {
 public:
  explicit Narrowing(const IntegerResult& result)
      : magic_(simd::constant(kMagic)),
        low_(simd::splat(static_cast<float>(result.low - result.zero_point))),
        offset_(wasm_i32x4_splat(kMagicBits - static_cast<int32_t>(result.zero_point) -
                                 flip_of(result.dtype))),
        high_(wasm_u8x16_splat(static_cast<uint8_t>(result.high + flip_of(result.dtype)))),
        flip_(wasm_u8x16_splat(flip_of(result.dtype))) {}

  /// Eight numbers, half-way to being bytes.
  [[nodiscard]] SISKIN_INLINE v128_t round(F32 first, F32 second) const {
    return wasm_i16x8_narrow_i32x4(round(first), round(second));
  }
  [[nodiscard]] SISKIN_INLINE v128_t finish(v128_t first, v128_t second) const {
    return wasm_v128_xor(wasm_u8x16_min(wasm_u8x16_narrow_i16x8(first, second), high_), flip_);
  }
  SISKIN_INLINE v128_t operator()(const Floats16& x) const {
    return finish(round(x.quarters[0], x.quarters[1]), round(x.quarters[2], x.quarters[3]));
  }

 private:
  /// Adding this leaves the nearest integer in a float's low bits; larger floats stay in order.
  static constexpr float kMagic = 0x1.8p23f;
  static constexpr int32_t kMagicBits = 0x4B40'0000;

  [[nodiscard]] SISKIN_INLINE v128_t round(F32 x) const {
    return wasm_i32x4_sub((v128_t)(simd::at_least(low_, x) + magic_), offset_);
  }

  F32 magic_;
  F32 low_;
  v128_t offset_;
  v128_t high_;
  v128_t flip_;
};

}  // namespace siskin::quantized
