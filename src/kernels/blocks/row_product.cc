#include "kernels/blocks/row_product.h"

#include <algorithm>

#include "kernels/simd_math.h"

// An encoded group is its `Header`, then for each chunk of 16 inputs their digits, place after
// place from the highest. Within a place they are in the order in which shifts uncover the codes.

namespace siskin::blocks {
namespace {

using namespace simd;

constexpr size_t kChunk = 16;
/// No sum of this many products overflows.
constexpr size_t kLargestGroup = 128;
constexpr float kBase = 256;

struct Header {
  float scale;
  /// What a zero point of 1 adds: minus the sum of the encoded inputs.
  float offset;
};

/// Codes of up to 4 bits fit the relaxed dot product's 7, so it is exact on every processor.
template <size_t kBits>
constexpr size_t kDigitBytes =
#ifdef __wasm_relaxed_simd__
    kBits < 8 ? 1 :
#endif
              2;

template <size_t kBytes>
SISKIN_INLINE I32 add_products(v128_t digits, v128_t codes, I32 sums) {
#ifdef __wasm_relaxed_simd__
  if constexpr (kBytes == 1)
    return (I32)wasm_i32x4_relaxed_dot_i8x16_i7x16_add(digits, codes, (v128_t)sums);
#endif
  return sums + (I32)wasm_i32x4_dot_i16x8(digits, codes);
}

template <size_t kBits, size_t kPlaces>
SISKIN_INLINE void add_chunk(I32 (&sums)[kPlaces][2], const std::byte* digits, const float* words,
                             v128_t mask) {
  constexpr size_t kBytes = kDigitBytes<kBits>;
  constexpr size_t kFields = 8 * kBytes / kBits;
  v128_t loaded[2];
#pragma unroll
  for (size_t step = 0; step < kChunk * kBytes / 4; ++step) {
    v128_t codes[2];
#pragma unroll
    for (size_t half = 0; half < 2; ++half) {
      if (step % kFields == 0)
        loaded[half] = read<v128_t>(words + step / kFields * kColumns + half * kLanes);
      codes[half] = wasm_u16x8_shr(loaded[half], step % kFields * kBits);
      if (kBytes == 1 || step % kFields + 1 < kFields) codes[half] &= mask;
    }
#pragma unroll
    for (size_t place = 0; place < kPlaces; ++place) {
      const v128_t x = wasm_i32x4_splat(read<int32_t>(digits + place * kChunk * kBytes + 4 * step));
#pragma unroll
      for (size_t half = 0; half < 2; ++half) {
        I32& sum = sums[place][half];
        sum = (I32)in_order((F32)add_products<kBytes>(x, codes[half], sum));
      }
    }
  }
}

/// One row by a panel: with three places, six sums and two results leave V8 room for the codes.
/// `kChunks` is the number in a block, or 0 for any, which takes two more loops.
template <size_t kBits, size_t kPlaces, size_t kChunks = 0>
SISKIN_KERNEL void multiply_row(const Layout& layout, size_t group, const std::byte* row,
                                const float* words, size_t columns, float* out) {
  constexpr size_t kBytes = kDigitBytes<kBits>;
  constexpr size_t kChunkWords = kChunk * kBits / 32 * kColumns;
  const auto mask =
      (v128_t)(kOpaqueZeros + ((1 << kBits) - 1) * (kBytes == 1 ? 0x0101'0101 : 0x0001'0001));
  const F32 base = constant(kBase);
  const F32 midpoint = constant(layout.default_zero_point());
  const bool has_zero_points = layout.has_zero_points;
  const size_t panel_words = layout.panel_words();
  const size_t block_words = layout.words_per_block() * kColumns;
  const size_t group_words = group / kChunk * kChunkWords;
  for (size_t column = 0; column < columns; column += kColumns) {
    const float* const panel_end = words + panel_words;
    F32 results[2] = {load(words), load(words + kLanes)};
    words += kColumns;
    const std::byte* digits = row;
    while (words != panel_end) {
      const float* const scales = words;
      words += has_zero_points ? 2 * kColumns : kColumns;
      const float* const block_end = words + block_words;
      do {
        const auto header = read<Header>(digits);
        digits += sizeof header;
        I32 sums[kPlaces][2] = {};
        const float* const group_end = words + group_words;
        do {
#pragma unroll
          for (size_t i = 0; i < std::max<size_t>(kChunks, 1); ++i) {
            add_chunk<kBits>(sums, digits, words, mask);
            digits += kPlaces * kChunk * kBytes;
            words += kChunkWords;
          }
        } while (kChunks == 0 && words != group_end);
#pragma unroll
        for (size_t half = 0; half < 2; ++half) {
          F32 sum = __builtin_convertvector(sums[0][half], F32);
#pragma unroll
          for (size_t place = 1; place < kPlaces; ++place)
            sum = multiply_add(sum, base, __builtin_convertvector(sums[place][half], F32));
          const F32 zero_point =
              has_zero_points ? load(scales + kColumns + half * kLanes) : midpoint;
          results[half] =
              multiply_add(multiply_add(zero_point, splat(header.offset), sum),
                           load(scales + half * kLanes) * splat(header.scale), results[half]);
        }
      } while (kChunks == 0 && words != block_end);
    }
    store_up_to(out + column, results[0], columns - column);
    if (columns - column > kLanes)
      store_up_to(out + column + kLanes, results[1], columns - column - kLanes);
  }
}

template <size_t kBits, size_t kChunks = 0>
auto kernel_for_bits(bool rounds_input) {
  return rounds_input ? multiply_row<kBits, 1, kChunks>
                      : multiply_row<kBits, 4 - kDigitBytes<kBits>, kChunks>;
}

/// The largest magnitude. As integers, NaN is above every number.
float largest_of(const float* from, size_t count) {
  v128_t most = (v128_t)splat(0x1p-100f);
  for (size_t i = 0; i < count; i += kLanes)
    most = wasm_i32x4_max(most, (v128_t)abs(load(from + i)));
  most = wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 2, 3, 0, 1));
  return ((F32)wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 1, 0, 3, 2)))[0];
}

}  // namespace

RowProduct::RowProduct(const Layout& layout, bool rounds_input)
    : layout_(layout),
      group_(std::min(layout.block, kLargestGroup)),
      digit_bytes_(layout.bits < 8 ? kDigitBytes<4> : kDigitBytes<8>),
      places_(rounds_input ? 1 : 4 - digit_bytes_),
      kernel_(layout.bits == 4 && layout.block == 2 * kChunk ? kernel_for_bits<4, 2>(rounds_input)
              : layout.bits == 4                             ? kernel_for_bits<4>(rounds_input)
              : layout.bits == 2                             ? kernel_for_bits<2>(rounds_input)
                                                             : kernel_for_bits<8>(rounds_input)) {}

size_t RowProduct::group_bytes() const { return sizeof(Header) + group_ * places_ * digit_bytes_; }

void RowProduct::encode(const float* row, size_t depth, std::byte* digits) const {
  const size_t fields = 8 * digit_bytes_ / layout_.bits;
  const size_t units = 4 / digit_bytes_;
  uint8_t order[kChunk];
  for (size_t i = 0; i < kChunk; ++i) {
    const size_t in_word = i & (fields * units - 1);
    order[i] = static_cast<uint8_t>(i - in_word + (i & (units - 1)) * fields + in_word / units);
  }
  const auto limit = static_cast<float>((digit_bytes_ == 1 ? 127 : 32767) << (8 * (places_ - 1)));
  const size_t place_bytes = kChunk * digit_bytes_;

  for (size_t first = 0; first < layout_.blocks * layout_.block; first += group_) {
    float padded[kLargestGroup];
    const float* from = row + first;
    if (first + group_ > depth) {
      for (size_t i = 0; i < group_; ++i) padded[i] = first + i < depth ? from[i] : 0;
      from = padded;
    }
    const float largest = largest_of(from, group_);
    const F32 factor = splat(limit / largest);
    I32 total = {};
    std::byte* to = digits + sizeof(Header);
    for (const float* end = from + group_; from != end; from += kChunk) {
      I32 numbers[4];
#pragma unroll
      for (size_t i = 0; i < 4; ++i) {
        const uint8_t* const at = order + 4 * i;
        const F32 x = F32{from[at[0]], from[at[1]], from[at[2]], from[at[3]]} * factor;
        numbers[i] = (I32)wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest((v128_t)x));
        total += numbers[i];
      }
      for (size_t place = places_; place-- > 0;) {
        v128_t parts[4];
#pragma unroll
        for (size_t i = 0; i < 4; ++i) {
          const I32 rest = (numbers[i] + 128) >> 8;
          parts[i] = (v128_t)(place == 0 ? numbers[i] : numbers[i] - rest * 256);
          numbers[i] = rest;
        }
        const v128_t low = wasm_i16x8_narrow_i32x4(parts[0], parts[1]);
        const v128_t high = wasm_i16x8_narrow_i32x4(parts[2], parts[3]);
        write(to + place * place_bytes,
              digit_bytes_ == 1 ? wasm_i8x16_narrow_i16x8(low, high) : low);
        if (digit_bytes_ == 2) write(to + place * place_bytes + sizeof low, high);
      }
      to += places_ * place_bytes;
    }
    const int32_t sum = total[0] + total[1] + total[2] + total[3];
    write(digits, Header{largest / limit, static_cast<float>(-sum)});
    digits = to;
  }
}

}  // namespace siskin::blocks
