#include "kernels/blocks/panels.h"

#include "kernels/simd_math.h"

namespace siskin::blocks {
namespace {

using namespace simd;
using U32 = uint32_t __attribute__((vector_size(16)));

/// Each returns where the next block goes.
template <size_t kBits>
SISKIN_KERNEL float* unpack_block(const float* words, const float* end, const float* scales,
                                  const float* zero_points, float* to) {
  const I32 mask = kOpaqueZeros + ((1 << kBits) - 1);
  const F32 scale[2] = {load(scales), load(scales + kLanes)};
  const F32 zero_point[2] = {load(zero_points), load(zero_points + kLanes)};
  for (; words != end; words += kColumns) {
    U32 codes[2] = {read<U32>(words), read<U32>(words + kLanes)};
#pragma unroll
    for (size_t i = 0; i < 2 * 32 / kBits; ++i, to += kLanes) {
      const F32 code = __builtin_convertvector((I32)codes[i % 2] & mask, F32);
      store(to, (code - zero_point[i % 2]) * scale[i % 2]);
      codes[i % 2] >>= kBits;
    }
  }
  return to;
}

SISKIN_KERNEL float* look_up_block(const float* words, const float* end, const float* scales,
                                   const float* levels, float* to) {
  for (; words != end; words += kColumns) {
    for (size_t shift = 0; shift < 32; shift += 4) {
#pragma unroll
      for (size_t n = 0; n < kColumns; n += kLanes, to += kLanes) {
        const auto level = [&](size_t i) {
          return levels[(read<uint32_t>(words + n + i) >> shift) & 15];
        };
        store(to, F32{level(0), level(1), level(2), level(3)} * load(scales + n));
      }
    }
  }
  return to;
}

}  // namespace

void pack(const Layout& layout, const Stored& stored, float* panels, size_t first, size_t end) {
  const size_t words = layout.words_per_block();
  for (size_t column = first * kColumns; column < end * kColumns; ++column) {
    float* to = panels + column / kColumns * layout.panel_words() + column % kColumns;
    const auto put = [&](const std::byte* from, size_t word) {
      write(to, from && column < layout.columns ? read<uint32_t>(from + 4 * word) : 0);
      to += kColumns;
    };
    put(stored.bias, column);
    for (size_t block = column * layout.blocks; block < (column + 1) * layout.blocks; ++block) {
      put(stored.scales, block);
      if (layout.has_zero_points) put(stored.zero_points, block);
      for (size_t i = 0; i < words; ++i) put(stored.codes, block * words + i);
    }
  }
}

void unpack(const Layout& layout, const float* levels, const float* panel, float* to) {
  float midpoints[kColumns];
  for (size_t n = 0; n < kColumns; n += kLanes) {
    store(midpoints + n, splat(layout.default_zero_point()));
    store(to + n, load(panel + n));
  }
  to += kColumns;
  panel += kColumns;
  const auto convert = levels             ? look_up_block
                       : layout.bits == 4 ? unpack_block<4>
                       : layout.bits == 2 ? unpack_block<2>
                                          : unpack_block<8>;
  const size_t block_words = layout.words_per_block() * kColumns;
  for (size_t block = 0; block < layout.blocks; ++block) {
    const float* const codes = panel + (1 + layout.has_zero_points) * kColumns;
    const float* const offsets = layout.has_zero_points ? panel + kColumns : midpoints;
    to = convert(codes, codes + block_words, panel, levels ? levels : offsets, to);
    panel = codes + block_words;
  }
}

}  // namespace siskin::blocks
