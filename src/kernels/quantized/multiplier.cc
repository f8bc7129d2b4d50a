#include "kernels/quantized/multiplier.h"

#include <algorithm>

#include "kernels/quantized/dot.h"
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
  size_t columns;
  bool as_signed;
};

template <size_t kRows, size_t kPanels>
using Sums = v128_t[kRows][2 * kPanels];

/// Four steps of depth. `w` is one byte early, so that all offsets are positive and go into the
/// load instructions.
template <size_t kRows>
SISKIN_INLINE void add_widened(Sums<kRows, 1>& sums, const std::byte* a, size_t stride,
                               const std::byte* w) {
#pragma unroll
  for (size_t odd = 0; odd < 2; ++odd) {
    const v128_t weights[2] = {pinned(wasm_i16x8_shr(load_bytes(w + odd), 8)),
                               pinned(wasm_i16x8_shr(load_bytes(w + odd + 16), 8))};
#pragma unroll
    for (size_t row = 0; row < kRows; ++row) {
      const v128_t x = wasm_i32x4_splat(read<int32_t>(a + row * stride + 4 * odd));
#pragma unroll
      for (size_t i = 0; i < 2; ++i)
        sums[row][i] =
            pinned((v128_t)((U32)sums[row][i] + (U32)wasm_i32x4_dot_i16x8(x, weights[i])));
    }
  }
}

template <size_t kRows, size_t kPanels>
SISKIN_INLINE void add_dots(Sums<kRows, kPanels>& sums, const std::byte* a, size_t stride,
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
}

/// Adds the whole depth to a tile of sums, and moves `o.panels` on.
template <size_t kRows, size_t kPanels, bool kByDot>
SISKIN_INLINE void add_tile(Sums<kRows, kPanels>& sums, Operands& o) {
  const size_t weight_bytes = o.steps * kDepthStep * kColumns;
  const size_t panel = sizeof(PanelHeader) + weight_bytes;
  const std::byte* a = o.rows;
  const std::byte* w = o.panels + sizeof(PanelHeader) - 1;
  for (const std::byte* end = w + weight_bytes; w != end; w += kDepthStep * kColumns) {
    if constexpr (kByDot) {
      add_dots<kRows, kPanels>(sums, a, o.row_stride, w, panel);
    } else {
      add_widened<kRows>(sums, a, o.row_stride, w);
    }
    a += kDepthStep * (kByDot ? 1 : 2);
  }
  o.panels += kPanels * panel;
}

/// Six rows by a panel fill V8's registers on the dot product, and five with the room that a
/// separate multiply needs (bench/kernels compares both with XNNPACK's).
template <size_t kRows, size_t kPanels, bool kByDot>
SISKIN_KERNEL bool multiply_rows(const Operands& operands, int32_t* out) {
  Operands o = operands;
  if (kByDot && !dot_is_exact(o.as_signed)) return false;
  for (const int32_t* end = out + o.columns; out < end; out += kPanels * kColumns) {
    Sums<kRows, kPanels> sums = {};
    add_tile<kRows, kPanels, kByDot>(sums, o);
#pragma unroll
    for (size_t row = 0; row < kRows; ++row) {
#pragma unroll
      for (size_t i = 0; i < 2 * kPanels; ++i)
        write(out + row * kSumColumns + i * kLanes, sums[row][i]);
    }
  }
  return true;
}

constexpr size_t kDotRows = 6;

SISKIN_KERNEL bool round_rows(const Operands& operands, const RoundedOutput& output,
                              const Narrowing& narrow) {
  Operands o = operands;
  if (!dot_is_exact(o.as_signed)) return false;
  const PanelTerms* terms = output.terms;
  const size_t stride = output.stride;
  for (std::byte *out = output.bytes, *end = out + o.columns; out != end;
       out += kColumns, ++terms) {
    Sums<kDotRows, 1> sums;
#pragma unroll
    for (auto& row : sums) {
      row[0] = (v128_t)terms->offset[0];
      row[1] = (v128_t)terms->offset[1];
    }
    add_tile<kDotRows, 1, true>(sums, o);
#pragma unroll
    for (size_t i = 0; i < 2; ++i) {
      const F32 scale = terms->scale[i];
      const F32 bias = terms->bias[i];
#pragma unroll
      for (auto& row : sums) row[i] = pinned((v128_t)multiply_add(to_float(row[i]), scale, bias));
    }
    // Loaded only now, as the sums left no register for it.
    const Narrowing loaded = narrow;
#pragma unroll
    for (auto& row : sums) row[0] = pinned(loaded.round((F32)row[0], (F32)row[1]));
#pragma unroll
    for (size_t row = 0; row < kDotRows; row += 2) {
      const v128_t bytes = loaded.finish(sums[row][0], sums[row + 1][0]);
      write(out + row * stride, wasm_i64x2_extract_lane(bytes, 0));
      write(out + (row + 1) * stride, wasm_i64x2_extract_lane(bytes, 1));
    }
  }
  return true;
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

}  // namespace

Multiplier::Multiplier()
    : has_dot_(dot_is_exact(false) || dot_is_exact(true)), takes_signed_(dot_is_exact(true)) {}

size_t Multiplier::multiply_and_round(const Rows& rows, const std::byte* panels, size_t columns,
                                      RoundedOutput out) const {
  if (!has_dot_ || columns % kColumns != 0) return 0;
  Operands o{rows.bytes, rows.stride, divide_up(rows.depth, kDepthStep),
             panels,     columns,     takes_signed_};
  const Narrowing narrow(*out.result);
  size_t row = 0;
  for (; row + kDotRows <= rows.count && round_rows(o, out, narrow); row += kDotRows) {
    o.rows += kDotRows * o.row_stride;
    out.bytes += kDotRows * out.stride;
  }
  return row;
}

void Multiplier::multiply(Rows& rows, size_t first, const std::byte* panels, size_t columns,
                          int32_t* sums) const {
  Operands o{rows.bytes, rows.stride, divide_up(rows.depth, kDepthStep),
             panels,     columns,     takes_signed_};
  size_t row = first;
  for (; has_dot_ && row < rows.count; row += kDotRows) {
    const size_t left = rows.count - row;
    const auto kernel = left == 1   ? multiply_rows<1, 2, true>
                        : left == 2 ? multiply_rows<2, 2, true>
                        : left <= 4 ? multiply_rows<4, 1, true>
                                    : multiply_rows<6, 1, true>;
    o.rows = rows.bytes + row * o.row_stride;
    if (!kernel(o, sums + (row - first) * kSumColumns)) break;
  }
  o.row_stride *= 2;
  for (; row < rows.count; row += 5) {
    if (!std::exchange(rows.is_widened, true)) widen(rows, takes_signed_);
    const size_t left = rows.count - row;
    const auto kernel = left == 1   ? multiply_rows<1, 1, false>
                        : left <= 3 ? multiply_rows<3, 1, false>
                                    : multiply_rows<5, 1, false>;
    o.rows = rows.wide + row * o.row_stride;
    kernel(o, sums + (row - first) * kSumColumns);
  }
}

}  // namespace siskin::quantized
