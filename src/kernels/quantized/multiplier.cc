#include "kernels/quantized/multiplier.h"

#include <algorithm>

#include "kernels/quantized/bytes.h"
#include "kernels/quantized/panels.h"

namespace siskin::quantized {
namespace {

using namespace simd;

struct Operands {
  const std::byte* rows;
  size_t row_stride;
  /// The depth in steps.
  size_t steps;
  const std::byte* panels;
  int32_t* sums;
  size_t columns;
};

SISKIN_INLINE v128_t pinned(v128_t v) { return (v128_t)in_order((F32)v); }

/// Has `step` add four steps of depth at a time to a tile of sums, panel after panel.
template <size_t kRows, size_t kPanels, size_t kInputBytes, class Step>
SISKIN_INLINE void multiply_tiles(const Operands& o, Step step) {
  const size_t weight_bytes = o.steps * kDepthStep * kColumns;
  const size_t panel = sizeof(PanelHeader) + weight_bytes;
  const size_t stride = o.row_stride;
  // From one byte early, so that all offsets are positive and go into the load instructions.
  const std::byte* first = o.panels + sizeof(PanelHeader) - 1;
  for (int32_t* out = o.sums; out < o.sums + o.columns; out += kPanels * kColumns) {
    v128_t sums[kRows][2 * kPanels] = {};
    const std::byte* a = o.rows;
    for (const std::byte *w = first, *end = first + weight_bytes; w != end;
         w += kDepthStep * kColumns, a += kInputBytes) {
      step(sums, a, stride, w, panel);
    }
#pragma unroll
    for (size_t row = 0; row < kRows; ++row) {
#pragma unroll
      for (size_t i = 0; i < 2 * kPanels; ++i)
        write(out + row * kSumColumns + i * kLanes, sums[row][i]);
    }
    first += kPanels * panel;
  }
}

/// Five rows by a panel: ten sums, two weights, an input and a product fill V8's registers.
template <size_t kRows>
SISKIN_KERNEL void multiply_widened(const Operands& o) {
  multiply_tiles<kRows, 1, 2 * kDepthStep>(o, [] [[gnu::always_inline]] (
                                                  auto& sums, const std::byte* a, size_t stride,
                                                  const std::byte* w, size_t /*panel*/) {
#pragma unroll
    for (size_t odd = 0; odd < 2; ++odd) {
      const v128_t left = pinned(wasm_i16x8_shr(load_bytes(w + odd), 8));
      const v128_t right = pinned(wasm_i16x8_shr(load_bytes(w + odd + 16), 8));
#pragma unroll
      for (size_t row = 0; row < kRows; ++row) {
        const v128_t x = wasm_i32x4_splat(read<int32_t>(a + row * stride + 4 * odd));
        sums[row][0] = pinned((v128_t)((U32)sums[row][0] + (U32)wasm_i32x4_dot_i16x8(x, left)));
        sums[row][1] = pinned((v128_t)((U32)sums[row][1] + (U32)wasm_i32x4_dot_i16x8(x, right)));
      }
    }
  });
}

/// Each four bytes become the first and third, then the second and fourth, as 16 bits.
SISKIN_KERNEL void widen(const Rows& rows, bool is_signed) {
  const v128_t flip = wasm_u8x16_splat(is_signed ? 0x80 : 0);
  const v128_t offset = wasm_i16x8_splat(is_signed ? 0x80 : 0);
  const size_t size = rows.count * rows.stride;
  const std::byte* const from = rows.bytes;
  std::byte* const to = rows.wide;
  for (size_t at = 0; at < size; at += 16) {
    const v128_t bytes = wasm_v128_xor(load_bytes(from + at), flip);
    const v128_t even = wasm_i16x8_sub(wasm_u16x8_shr(wasm_i16x8_shl(bytes, 8), 8), offset);
    const v128_t odd = wasm_i16x8_sub(wasm_u16x8_shr(bytes, 8), offset);
    write(to + 2 * at, wasm_i32x4_shuffle(even, odd, 0, 4, 1, 5));
    write(to + 2 * at + 16, wasm_i32x4_shuffle(even, odd, 2, 6, 3, 7));
  }
}

#ifdef __wasm_relaxed_simd__

SISKIN_INLINE v128_t dot(v128_t weights, v128_t input, v128_t sums) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, input, sums);
}

/// The extreme weights by the bytes 0xFF and 0x80. Volatile, or a compiler would do the product.
volatile U32 probe_operands[2] = {{0x8080'8080, 0x8080'8080, 0x7F7F'7F7F, 0x7F7F'7F7F},
                                  {0xFFFF'FFFF, 0x8080'8080, 0xFFFF'FFFF, 0x8080'8080}};

SISKIN_INLINE bool dot_is_exact(bool as_signed) {
  static constexpr I32 kExact[2] = {{4 * -128 * 255, 4 * -128 * 128, 4 * 127 * 255, 4 * 127 * 128},
                                    {4 * -128 * -1, 4 * -128 * -128, 4 * 127 * -1, 4 * 127 * -128}};
  const auto sums = (I32)dot((v128_t)probe_operands[0], (v128_t)probe_operands[1], v128_t{});
  return wasm_i32x4_all_true((v128_t)(sums == kExact[as_signed]));
}

/// Six rows by a panel fill V8's registers. The baseline and the optimizing compiler may choose
/// different instructions, so each call probes its own, and does nothing if they are not exact.
template <size_t kRows, size_t kPanels>
SISKIN_KERNEL bool multiply_by_dot(const Operands& o, bool as_signed) {
  if (!dot_is_exact(as_signed)) return false;
  multiply_tiles<kRows, kPanels, kDepthStep>(
      o, [] [[gnu::always_inline]] (auto& sums, const std::byte* a, size_t stride,
                                    const std::byte* w, size_t panel) {
        v128_t weights[2 * kPanels];
#pragma unroll
        for (size_t i = 0; i < 2 * kPanels; ++i)
          weights[i] = load_bytes(w + i / 2 * panel + (1 + i % 2 * 16));
#pragma unroll
        for (size_t row = 0; row < kRows; ++row) {
          const v128_t x = wasm_i32x4_splat(read<int32_t>(a + row * stride));
#pragma unroll
          for (size_t i = 0; i < 2 * kPanels; ++i)
            sums[row][i] = pinned(dot(weights[i], x, sums[row][i]));
        }
      });
  return true;
}

bool try_dot(const Rows& rows, Operands o, bool as_signed) {
  for (size_t row = 0; row < rows.count; row += 6) {
    const size_t left = rows.count - row;
    const auto kernel = left == 1   ? multiply_by_dot<1, 2>
                        : left == 2 ? multiply_by_dot<2, 2>
                        : left <= 4 ? multiply_by_dot<4, 1>
                                    : multiply_by_dot<6, 1>;
    if (!kernel(o, as_signed)) return false;
    o.rows += 6 * o.row_stride;
    o.sums += 6 * kSumColumns;
  }
  return true;
}

#else

bool dot_is_exact(bool /*as_signed*/) { return false; }
bool try_dot(const Rows& /*rows*/, Operands /*o*/, bool /*as_signed*/) { return false; }

#endif

}  // namespace

Multiplier::Multiplier()
    : has_dot_(dot_is_exact(false) || dot_is_exact(true)), takes_signed_(dot_is_exact(true)) {}

void Multiplier::multiply(Rows& rows, const std::byte* panels, size_t columns,
                          int32_t* sums) const {
  Operands o{rows.bytes, rows.stride, divide_up(rows.depth, kDepthStep), panels, sums, columns};
  if (has_dot_ && try_dot(rows, o, takes_signed_)) return;
  if (!std::exchange(rows.is_widened, true)) widen(rows, takes_signed_);
  o.row_stride *= 2;
  for (size_t row = 0; row < rows.count; row += 5) {
    const size_t left = rows.count - row;
    o.rows = rows.wide + row * o.row_stride;
    o.sums = sums + row * kSumColumns;
    (left == 1 ? multiply_widened<1> : left <= 3 ? multiply_widened<3> : multiply_widened<5>)(o);
  }
}

}  // namespace siskin::quantized
