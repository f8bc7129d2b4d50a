#include <cmath>

#include "kernels/elementwise/wide_blocks.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using namespace simd;
using U32 = uint32_t __attribute__((vector_size(16)));

// Each conversion takes four elements from the start of a vector to the start of another.

SISKIN_INLINE I32 from_int32(I32 v) { return (I32) __builtin_convertvector(v, F32); }
SISKIN_INLINE I32 from_uint8(I32 v) {
  // 2^23 + n has n as its low bits. LLVM would pick the slow unsigned conversion.
  return (I32)((F32)(widen_bytes(&v) | 0x4B00'0000) - 0x1p23f);
}
SISKIN_INLINE I32 from_int8(I32 v) {
  return from_int32((I32)wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16((v128_t)v)));
}
SISKIN_INLINE I32 from_bool(I32 v) { return (widen_bytes(&v) != 0) & (I32)splat(1); }

SISKIN_INLINE I32 from_float16(I32 v) {
  const auto half = (U32)wasm_u32x4_extend_low_u16x8((v128_t)v);
  const auto magnitude = (I32)(half & 0x7FFF);
  const I32 rebiased = (magnitude << 13) + (112 << 23);
  const I32 normal = rebiased | ((magnitude >= 0x7C00) & 0x7F80'0000);
  const F32 subnormal = (F32)(magnitude | 0x3F00'0000) - 0.5f;
  return (I32)select(magnitude < 0x400, subnormal, (F32)normal) | (I32)((half & 0x8000) << 16);
}

SISKIN_INLINE I32 to_int32(I32 v) { return (I32)wasm_i32x4_trunc_sat_f32x4((v128_t)v); }
SISKIN_INLINE I32 to_byte(I32 v) { return low_bytes(to_int32(v)); }
SISKIN_INLINE I32 to_bool(I32 v) { return low_bytes(((F32)v != 0) & 1); }

SISKIN_INLINE I32 to_float16(I32 v) {
  const I32 magnitude = v & INT32_MAX;
  const auto bounded = (I32)at_most((F32)magnitude, splat(65536));
  // Adding 0.5 rounds to a multiple of 2^-24; the integer sum rounds to the nearest even.
  const I32 subnormal = (I32)((F32)bounded + 0.5f) - 0x3F00'0000;
  const I32 normal = (bounded - (112 << 23) + 0xFFF + ((bounded >> 13) & 1)) >> 13;
  const F32 finite = select(magnitude < (113 << 23), (F32)subnormal, (F32)normal);
  const auto half = (v128_t)((I32)select(magnitude > 0x7F80'0000, (F32)(I32{} + 0x7E00), finite) |
                             ((v >> 16) & 0x8000));
  return (I32)wasm_u16x8_narrow_i32x4(half, half);
}

struct Conversion {
  DType from;
  DType to;
  bool saturate;
};

template <size_t kFrom, size_t kTo, I32 (*kConvert)(I32)>
SISKIN_KERNEL void convert_vectors(Conversion /*conversion*/, const Frame& frame, size_t first,
                                   size_t count) {
  const std::byte* from = frame.in(0) + first * kFrom;
  std::byte* to = frame.out() + first * kTo;
  for (;; count -= kLanes, from += kLanes * kFrom, to += kLanes * kTo) {
    const I32 converted = kConvert(read<I32>(from));
    if (count <= kLanes) {
      const I32 last = converted;
      std::memcpy(to, &last, count * kTo);
      return;
    }
    std::memcpy(to, &converted, kLanes * kTo);
  }
}

SISKIN_KERNEL void float32_to_int64(Conversion /*conversion*/, const Frame& frame, size_t first,
                                    size_t count) {
  const float* const from = frame.in<float>(0) + first;
  int64_t* const to = frame.out<int64_t>() + first;
  size_t i = 0;
  for (; i + kLanes <= count && wasm_i32x4_all_true((v128_t)(abs(load(from + i)) < 0x1p31f));
       i += kLanes) {
    const v128_t four = wasm_i32x4_trunc_sat_f32x4(read<v128_t>(from + i));
    write(to + i, wasm_i64x2_extend_low_i32x4(four));
    write(to + i + 2, wasm_i64x2_extend_high_i32x4(four));
  }
  for (; i < count; ++i) {
    if (std::abs(from[i]) < 0x1p63f) {
      to[i] = static_cast<int64_t>(from[i]);
    } else {
      read_elements(DType::Float32, frame.in(0), first + i, std::span(to + i, 1));
    }
  }
}

void convert_integers(Conversion conversion, const Frame& frame, size_t first, size_t count) {
  std::array<int64_t, kGenericBlock> block;
  read_block(conversion.from, frame.in(0), first, std::span(block).first(count));
  write_block(conversion.to, frame.out(), first, std::span(block).first(count));
}

void convert_doubles(Conversion conversion, const Frame& frame, size_t first, size_t count) {
  std::array<double, kGenericBlock> block;
  read_elements(conversion.from, frame.in(0), first, std::span(block).first(count));
  write_elements(conversion.to, frame.out(), first, std::span(block).first(count),
                 conversion.saturate);
}

using Converter = void (*)(Conversion, const Frame&, size_t first, size_t count);

Converter fast_converter(DType from, DType to) {
  using enum DType;
  if (to == Float32) {
    if (from == Float16) return convert_vectors<2, 4, from_float16>;
    if (from == UInt8) return convert_vectors<1, 4, from_uint8>;
    if (from == Int8) return convert_vectors<1, 4, from_int8>;
    if (from == Bool) return convert_vectors<1, 4, from_bool>;
    if (from == Int32) return convert_vectors<4, 4, from_int32>;
  }
  if (from == Float32) {
    if (to == Float16) return convert_vectors<4, 2, to_float16>;
    if (to == UInt8 || to == Int8) return convert_vectors<4, 1, to_byte>;
    if (to == Bool) return convert_vectors<4, 1, to_bool>;
    if (to == Int32) return convert_vectors<4, 4, to_int32>;
    if (to == Int64) return float32_to_int64;
  }
  return nullptr;
}

}  // namespace

[[clang::minsize]] void prepare_cast(TaskBuilder& b) {
  b.task.kernel = "cast";
  const DType from = b.input(0).dtype;
  const DType to = b.output().dtype;
  if (from == to || (is_integer(from) && is_integer(to) && bits_of(from) == bits_of(to))) {
    b.task.view_offset = 0;
    return;
  }
  const Converter fast = fast_converter(from, to);
  const bool integers =
      !is_float(from) && (!is_float(to) || (to == DType::Float32 && from != DType::UInt64));
  const Converter convert = fast ? fast : integers ? convert_integers : convert_doubles;
  const Conversion conversion{from, to, b.attrs<op::Cast>().saturate};
  for_each_tile(b, Tiling({{b.output_count()}}, fast ? Tiling::kElements : kGenericBlock),
                fast       ? 0.3
                : integers ? 1
                           : 10,
                [=](const Frame& frame, const Tile& tile) {
                  convert(conversion, frame, tile.first_column, tile.columns.size);
                });
  serialize_if_below_a_byte(b);
}

}  // namespace siskin::kernels
