#include "kernels/quantized/depthwise_dot.h"

#include <algorithm>
#include <cmath>

#include "kernels/quantized/dot.h"
#include "kernels/quantized/multiplier.h"
#include "kernels/quantized/operands.h"

namespace siskin::quantized {
namespace {

using namespace simd;
using namespace op;

/// The channels that one pass along a line does. The last of them overlap those before.
constexpr size_t kChannels = 8;

/// It is followed, for each column of the window and each four rows, by each channel's four bytes.
struct BlockHeader {
  float scales[kChannels];
  /// With the input's zero point taken off.
  float biases[kChannels];
};
constexpr size_t kQuadBytes = 4 * kChannels;

constexpr size_t quads_of(size_t size) { return divide_up<size_t>(size, 4); }
constexpr size_t block_bytes(size_t size) {
  return sizeof(BlockHeader) + size * quads_of(size) * kQuadBytes;
}

SISKIN_INLINE v128_t interleave(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

/// Each column is loaded once, and added to the sums of all the windows that have it.
template <int kSize, int kStride>
SISKIN_KERNEL bool convolve(const DotLine& line, int from, int to, std::byte* out, bool as_signed) {
  if (!dot_is_exact(as_signed)) return false;
  constexpr int kOpen = divide_up(kSize, kStride);
  constexpr size_t kQuads = quads_of(kSize);
  const Narrowing narrow(*line.result);
  const v128_t flip = wasm_u8x16_splat(flip_of(line.dtype) ^ (as_signed ? 0x80 : 0));
  const v128_t padding = wasm_u8x16_splat(static_cast<uint8_t>(line.zero_point));
  const size_t channels = line.channels;
  const auto width = static_cast<unsigned>(line.x.input);
  const std::byte* rows[kSize];
#pragma unroll
  for (int row = 0; row < kSize; ++row) rows[row] = line.rows[row];

  const std::byte* block = line.packed;
  for (size_t next = 0; next < channels; next += kChannels, block += block_bytes(kSize)) {
    const size_t channel = std::min(next, channels - kChannels);
    const auto& header = *reinterpret_cast<const BlockHeader*>(block);
    v128_t sums[kOpen][2] = {};
    auto column = static_cast<unsigned>(line.x.source(from - kOpen + 1, kSize - kStride));
    size_t at = column * channels + channel;
    std::byte* pixel = out + channel;
    for (int x = from - kOpen + 1; x < to; ++x) {
#pragma unroll
      for (int step = 0; step < kStride; ++step, ++column, at += channels) {
        v128_t bytes[kSize];
        if (column < width) [[likely]] {
#pragma unroll
          for (int row = 0; row < kSize; ++row)
            bytes[row] = rows[row] ? load_bytes(rows[row] + at) : padding;
        } else {
#pragma unroll
          for (v128_t& each : bytes) each = padding;
        }
#pragma unroll
        for (size_t quad = 0; quad < kQuads; ++quad) {
          // Rows past the window's last have zero weights, so any bytes serve.
          const auto pair = [&](size_t row) {
            return interleave(bytes[std::min<size_t>(row, kSize - 1)],
                              bytes[std::min<size_t>(row + 1, kSize - 1)]) ^
                   flip;
          };
          const v128_t upper = pair(4 * quad);
          const v128_t lower = pair(4 * quad + 2);
          const v128_t halves[2] = {wasm_i16x8_shuffle(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11),
                                    wasm_i16x8_shuffle(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15)};
#pragma unroll
          for (int open = 0; open < kOpen; ++open) {
            const int tap = kSize - kStride + step - open * kStride;
            if (tap < 0) continue;
            const std::byte* weights =
                block + sizeof header + (static_cast<size_t>(tap) * kQuads + quad) * kQuadBytes;
#pragma unroll
            for (size_t i = 0; i < 2; ++i)
              sums[open][i] = pinned(dot(load_bytes(weights + 16 * i), halves[i], sums[open][i]));
          }
        }
      }
      if (x >= from) [[likely]] {
        const auto scaled = [&](size_t i) {
          return multiply_add(to_float(sums[0][i]), load(header.scales + i * kLanes),
                              load(header.biases + i * kLanes));
        };
        const v128_t rounded = narrow.round(scaled(0), scaled(1));
        write(pixel, wasm_i64x2_extract_lane(narrow.finish(rounded, rounded), 0));
        pixel += channels;
      }
#pragma unroll
      for (int open = 0; open < kOpen; ++open) {
#pragma unroll
        for (size_t i = 0; i < 2; ++i)
          sums[open][i] = open + 1 < kOpen ? sums[open + 1][i] : v128_t{};
      }
    }
  }
  return true;
}

}  // namespace

[[clang::minsize]] uint64_t depthwise_dot_bytes(const Call& call) {
  const auto& [window, channels, result] = call.attrs<IntegerConv>();
  const Ints sizes = *call.input(kWeights).sizes();
  if (sizes.size() != 4 || sizes[1] != sizes[2]) return 0;
  const int64_t stride = window.strides.empty() ? 1 : window.strides[1];
  // A window of 5 at a stride of 1 has too many weights for the registers, and gains nothing.
  const bool pays = (sizes[1] == 3 && stride <= 2) || (sizes[1] == 5 && stride == 2);
  const bool suits =
      pays && Multiplier().has_dot() && is_byte_integer(result.dtype) &&
      channels >= int64_t{kChannels} && (window.dilations.empty() || window.dilations[1] == 1) &&
      is_constant_or_absent(call, kInputZeroPoint) && is_constant_or_absent(call, kInputScale);
  return suits ? divide_up<uint64_t>(channels, kChannels) * block_bytes(sizes[1]) : 0;
}

[[clang::minsize]] bool pack_depthwise_dot(const Call& call, std::byte* packed) {
  const Type& stored = call.input(kWeights);
  const auto channels = static_cast<size_t>(stored.shape->front().value());
  const auto size = static_cast<size_t>((*stored.shape)[1].value());
  const int to_signed = stored.dtype == DType::UInt8 ? 128 : 0;
  const double input_zero_point = constant_entry(call, kInputZeroPoint, 0, 0) +
                                  flip_of(call.input(kInput).dtype) -
                                  (Multiplier().takes_signed() ? 128 : 0);
  for (size_t lane = 0; lane < round_up(channels, kChannels); ++lane) {
    const size_t place = lane % kChannels;
    const size_t channel = std::min(lane - place, channels - kChannels) + place;
    if (constant_entry(call, kWeightZeroPoint, channel, 0) != to_signed) return false;
    auto* const header =
        reinterpret_cast<BlockHeader*>(packed + lane / kChannels * block_bytes(size));
    auto* quad = reinterpret_cast<int8_t*>(header + 1) + 4 * place;
    int sum = 0;
    for (size_t column = 0; column < size; ++column, quad += quads_of(size) * kQuadBytes) {
      for (size_t row = 0; row < 4 * quads_of(size); ++row) {
        const size_t at = (channel * size + row) * size + column;
        const int weight =
            row < size ? byte_at(stored.dtype, stored.data->data() + at) - to_signed : 0;
        quad[row / 4 * kQuadBytes + row % 4] = static_cast<int8_t>(weight);
        sum += weight;
      }
    }
    const auto scale = static_cast<float>(constant_entry(call, kInputScale, 0, 1) *
                                          constant_entry(call, kWeightScale, channel, 1));
    // Past this, the rounding of the bias would no longer be a small part of a step.
    if (!(std::abs(scale) <= 0.25f)) return false;
    header->scales[place] = scale;
    header->biases[place] = static_cast<float>(constant_entry(call, kBias, channel, 0) -
                                               input_zero_point * sum * scale);
  }
  return true;
}

bool convolve_by_dot(const DotLine& line, int from, int to, std::byte* out, bool as_signed) {
  const auto kernel = line.x.stride == 1   ? convolve<3, 1>
                      : line.x.kernel == 3 ? convolve<3, 2>
                                           : convolve<5, 2>;
  return kernel(line, from, to, out, as_signed);
}

}  // namespace siskin::quantized
