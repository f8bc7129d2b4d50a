#include "kernels/movement/copy_tile.h"

#include <algorithm>

#include "kernels/simd_memory.h"

namespace siskin {
namespace {

using simd::I32;
using simd::read;
using simd::write;

SISKIN_INLINE I32 zip_low(I32 a, I32 b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
SISKIN_INLINE I32 zip_high(I32 a, I32 b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }
SISKIN_INLINE I32 low_halves(I32 a, I32 b) { return __builtin_shufflevector(a, b, 0, 1, 4, 5); }
SISKIN_INLINE I32 high_halves(I32 a, I32 b) { return __builtin_shufflevector(a, b, 2, 3, 6, 7); }

/// Words whose source is contiguous along the rows, and whose destination is along the columns.
struct Transposition {
  std::byte* to;
  const std::byte* from;
  ptrdiff_t rows;
  ptrdiff_t columns;
  ptrdiff_t to_stride;
  ptrdiff_t from_stride;
};

/// In blocks of 4 x 4, for at least four columns. The last block overlaps the one before it.
SISKIN_KERNEL void transpose_words(Transposition t) {
  for (ptrdiff_t row = 0; row < t.rows; row += 4) {
    const ptrdiff_t left = t.rows - row;
    for (ptrdiff_t next = 0; next < t.columns; next += 4) {
      const ptrdiff_t column = std::min(next, t.columns - 4);
      const std::byte* from = t.from + column * t.from_stride + row * 4;
      std::byte* to = t.to + row * t.to_stride + column * 4;
      const auto a = read<I32>(from);
      const auto b = read<I32>(from + t.from_stride);
      const auto c = read<I32>(from + 2 * t.from_stride);
      const auto d = read<I32>(from + 3 * t.from_stride);
      write(to, low_halves(zip_low(a, b), zip_low(c, d)));
      if (left > 1) write(to + t.to_stride, high_halves(zip_low(a, b), zip_low(c, d)));
      if (left > 2) write(to + 2 * t.to_stride, low_halves(zip_high(a, b), zip_high(c, d)));
      if (left > 3) write(to + 3 * t.to_stride, high_halves(zip_high(a, b), zip_high(c, d)));
    }
  }
}

/// Two or three columns into a dense destination, such as an image's planes into pixels. The rows
/// are a multiple of four.
SISKIN_KERNEL void interleave_words(Transposition t) {
  for (ptrdiff_t row = 0; row < t.rows; row += 4, t.from += 16, t.to += 16 * t.columns) {
    const auto a = read<I32>(t.from);
    const auto b = read<I32>(t.from + t.from_stride);
    if (t.columns == 2) {
      write(t.to, zip_low(a, b));
      write(t.to + 16, zip_high(a, b));
      continue;
    }
    const auto c = read<I32>(t.from + 2 * t.from_stride);
    write(t.to, __builtin_shufflevector(zip_low(a, b), c, 0, 1, 4, 2));
    write(t.to + 16, __builtin_shufflevector(zip_low(b, c), zip_high(a, b), 2, 3, 4, 5));
    write(t.to + 32, __builtin_shufflevector(zip_high(a, b), c, 6, 2, 3, 7));
  }
}

/// Repeats a piece whose length divides 16 over at least 16 bytes of each row.
SISKIN_KERNEL void fill_rows(std::byte* to, const std::byte* from, LoopAxis rows, size_t size,
                             size_t unit) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  const Bytes pattern =
      Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} & static_cast<uint8_t>(unit - 1);
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(rows.size); ++row) {
    const auto value =
        (I32)wasm_i8x16_swizzle(read<v128_t>(from + row * rows.strides[1]), (v128_t)pattern);
    std::byte* const line = to + row * rows.strides[0];
    size_t at = 0;
    for (; at + 64 < size; at += 64) {
#pragma unroll
      for (size_t i = 0; i < 64; i += 16) write(line + at + i, value);
    }
    for (; at + 16 < size; at += 16) write(line + at, value);
    write(line + size - 16, value);
  }
}

/// Closes up pieces of at most 4 bytes that lie `kVectors` pieces apart, as a plane of an image's
/// pixels does, into rows of at least 16 bytes. The last vector overlaps the one before it.
template <size_t kVectors>
SISKIN_KERNEL void close_up_rows(std::byte* to, const std::byte* from, LoopAxis rows, size_t size,
                                 size_t unit) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  const Bytes lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const Bytes within = lanes & static_cast<uint8_t>(unit - 1);
  Bytes sources = within;
  for (size_t i = 0; i < kVectors; ++i) sources += lanes - within;
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(rows.size); ++row) {
    for (size_t next = 0; next < size; next += 16) {
      const size_t at = std::min(next, size - 16);
      v128_t closed = {};
      // An index outside a vector gives zero.
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) {
        const auto part = read<v128_t>(from + row * rows.strides[1] + at * kVectors + 16 * i);
        closed |= wasm_i8x16_swizzle(part, (v128_t)(sources - static_cast<uint8_t>(16 * i)));
      }
      write(to + row * rows.strides[0] + at, closed);
    }
  }
}

/// A `kUnit` of 0 stands for any length.
template <size_t kUnit>
SISKIN_KERNEL void copy_pieces(std::byte* to, const std::byte* from, const LoopAxis& rows,
                               const LoopAxis& columns, size_t unit) {
  const ptrdiff_t to_step = columns.strides[0];
  const ptrdiff_t from_step = columns.strides[1];
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(rows.size); ++row) {
    ptrdiff_t to_at = row * rows.strides[0];
    ptrdiff_t from_at = row * rows.strides[1];
#pragma clang loop unroll_count(kUnit == 1 ? 4 : 1)
    for (size_t left = columns.size; left > 0; --left, to_at += to_step, from_at += from_step) {
      if constexpr (kUnit == 0) {
        simd::copy_bytes(to + to_at, from + from_at, unit);
      } else {
        std::memcpy(to + to_at, from + from_at, kUnit);
      }
    }
  }
}

}  // namespace

void copy_tile(std::byte* to, const std::byte* from, LoopAxis rows, LoopAxis columns, size_t unit) {
  const auto step = static_cast<ptrdiff_t>(unit);
  const size_t row_bytes = columns.size * unit;
  if (columns.strides[0] == step) {
    if (columns.strides[1] == step) return copy_pieces<0>(to, from, {}, rows, row_bytes);
    if (columns.strides[1] == 0 && 16 % unit == 0 && row_bytes >= 16) {
      return fill_rows(to, from, rows, row_bytes, unit);
    }
    if (4 % unit == 0 && row_bytes >= 16) {
      if (columns.strides[1] == 2 * step) return close_up_rows<2>(to, from, rows, row_bytes, unit);
      if (columns.strides[1] == 3 * step) return close_up_rows<3>(to, from, rows, row_bytes, unit);
      if (columns.strides[1] == 4 * step && unit < 4)
        return close_up_rows<4>(to, from, rows, row_bytes, unit);
    }
    if (unit == 4 && rows.strides[1] == 4) {
      Transposition t{to,
                      from,
                      static_cast<ptrdiff_t>(rows.size),
                      static_cast<ptrdiff_t>(columns.size),
                      rows.strides[0],
                      columns.strides[1]};
      if (t.columns >= 4) return transpose_words(t);
      if (t.columns > 1 && t.to_stride == 4 * t.columns) {
        rows.size %= 4;
        t.rows -= static_cast<ptrdiff_t>(rows.size);
        interleave_words(t);
        to += t.rows * t.to_stride;
        from += t.rows * 4;
      }
    }
  }
  // The longer loop goes inside.
  if (row_bytes < 32 && rows.size > columns.size) std::swap(rows, columns);
  const auto copy = unit == 4    ? copy_pieces<4>
                    : unit == 1  ? copy_pieces<1>
                    : unit == 2  ? copy_pieces<2>
                    : unit == 8  ? copy_pieces<8>
                    : unit == 16 ? copy_pieces<16>
                                 : copy_pieces<0>;
  copy(to, from, rows, columns, unit);
}

}  // namespace siskin
