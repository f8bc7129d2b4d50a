#include <algorithm>
#include <array>

#include "graph/shapes/geometry.h"
#include "kernels/conv/conv.h"
#include "kernels/elementwise/chain.h"
#include "kernels/gemm/gemm.h"
#include "kernels/simd_math.h"

// Winograd's F(4x4, 3x3): a tile of 4x4 outputs takes 36 products per pair of channels instead of
// 144. The points are 0, ±a, ±b and infinity with a·b = 1, whose rounding error is several times
// below that of the usual ±1 and ±2.

namespace siskin::conv {
namespace {

using namespace simd;

constexpr int kOut = 4;
constexpr int kIn = 6;
constexpr size_t kPoints = size_t{kIn} * kIn;
constexpr float kA = 0.70710678118654752f;
constexpr float kB = 2 * kA;

using Six = std::array<F32, kIn>;

SISKIN_INLINE Six transform_input(const Six& d) {
  const F32 even_a = multiply_add(d[2], constant(-2), d[4]);
  const F32 odd_a = multiply_add(d[1], constant(-2), d[3]) * constant(kA);
  const F32 even_b = multiply_add(d[2], constant(-0.5f), d[4]);
  const F32 odd_b = multiply_add(d[1], constant(-0.5f), d[3]) * constant(kB);
  return {multiply_add(d[2], constant(-2.5f), d[0] + d[4]),
          even_a + odd_a,
          even_a - odd_a,
          even_b + odd_b,
          even_b - odd_b,
          multiply_add(d[3], constant(-2.5f), d[1] + d[5])};
}

SISKIN_INLINE std::array<F32, kOut> transform_output(const Six& m) {
  const F32 even_a = m[1] + m[2];
  const F32 odd_a = (m[1] - m[2]) * constant(kA);
  const F32 even_b = m[3] + m[4];
  const F32 odd_b = (m[3] - m[4]) * constant(kB);
  return {m[0] + even_a + even_b, odd_a + odd_b,
          multiply_add(even_a, constant(0.5f), even_b + even_b),
          multiply_add(odd_a, constant(0.5f), odd_b + odd_b + m[5])};
}

SISKIN_INLINE Six transform_weights(F32 g0, F32 g1, F32 g2) {
  const F32 even_a = g0 + g2 * 0.5f;
  const F32 even_b = g0 + g2 * 2;
  return {g0,
          (even_a + g1 * kA) / -1.5f,
          (even_a - g1 * kA) / -1.5f,
          (even_b + g1 * kB) / 6,
          (even_b - g1 * kB) / 6,
          g2};
}

/// One tile's 36 pixels, of `channels` each, to its 36 rows, which are `stride` apart.
SISKIN_KERNEL void transform_input_tile(const float* const* pixels, size_t channels, float* rows,
                                        size_t stride) {
  for (size_t next = 0; next < channels; next += kLanes) {
    const size_t c = std::min(next, channels - kLanes);
    std::array<Six, kIn> half;
    for (size_t y = 0; y < kIn; ++y) {
      Six d;
#pragma unroll
      for (size_t x = 0; x < kIn; ++x) d[x] = load(pixels[y * kIn + x] + c);
      const Six line = transform_input(d);
#pragma unroll
      for (size_t x = 0; x < kIn; ++x) half[x][y] = line[x];
    }
    float* to = rows + c;
    for (size_t x = 0; x < kIn; ++x) {
      const Six column = transform_input(half[x]);
#pragma unroll
      for (size_t y = 0; y < kIn; ++y, to += stride) store(to, column[y]);
    }
  }
}

/// The reverse, to 16 pixels. Returns whether every result is finite.
SISKIN_KERNEL bool transform_output_tile(const float* rows, size_t stride, const float* bias,
                                         size_t channels, float* const* pixels) {
  F32 probe = splat(0);
  for (size_t next = 0; next < channels; next += kLanes) {
    const size_t c = std::min(next, channels - kLanes);
    std::array<Six, kOut> half;
    const float* from = rows + c;
    for (size_t x = 0; x < kIn; ++x) {
      Six m;
#pragma unroll
      for (size_t y = 0; y < kIn; ++y, from += stride) m[y] = load(from);
      const auto column = transform_output(m);
#pragma unroll
      for (size_t y = 0; y < kOut; ++y) half[y][x] = column[y];
    }
    const F32 offset = load(bias + c);
    for (size_t y = 0; y < kOut; ++y) {
      const auto line = transform_output(half[y]);
#pragma unroll
      for (size_t x = 0; x < kOut; ++x) store(pixels[y * kOut + x] + c, line[x] + offset);
      // Between them, the first and the last result of a line depend on all its inputs.
      probe += (line[0] + line[kOut - 1]) * 0.0f;
    }
  }
  return sum_of_lanes(probe) == 0;
}

/// Tiles along an axis. With a dilation, as many tiles as that interleave.
size_t tile_count(const SlidingAxis& axis) {
  const int span = kOut * axis.dilation;
  return static_cast<size_t>(axis.output / span * axis.dilation +
                             std::min(axis.output % span, axis.dilation));
}

int tile_origin(const SlidingAxis& axis, size_t tile) {
  const int index = static_cast<int>(tile);
  return index / axis.dilation * kOut * axis.dilation + index % axis.dilation;
}

/// Whether a tile's outputs are neighbours along x, so that an epilogue can follow them closely.
bool has_runs(const Geometry& g) { return g.x.dilation == 1; }

class Winograd {
 public:
  Winograd(TaskBuilder& b, const Geometry& g)
      : g_(g),
        weights_(b.packed->data.as<float>()),
        epilogue_(has_runs(g) ? b.epilogue : nullptr),
        zeros_(std::make_shared<Floats>(std::max(g.in_channels, g.out_channels))),
        has_bias_(b.has(2)),
        across_(tile_count(g.x)),
        down_(tile_count(g.y)) {
    // Weights that overflow the second-level cache are read once for more tiles.
    constexpr size_t kCacheFloats = 160 * 1024;
    const bool weights_stay = kPoints * g.in_channels * g.out_channels <= kCacheFloats;
    group_ = gemm::kRows * (weights_stay ? 2 : 4);
    // The extra cache line keeps the 36 rows of a tile out of each other's cache sets.
    in_stride_ = round_up(group_ * g.in_channels, size_t{32}) + 16;
    out_stride_ = round_up(group_ * g.out_channels, size_t{32}) + 16;
    inputs_ = b.reserve_local(uint64_t{kPoints} * in_stride_ * sizeof(float));
    products_ = b.reserve_local(uint64_t{kPoints} * out_stride_ * sizeof(float));
    discard_ = b.reserve_local(g.out_channels * sizeof(float));
  }

  [[nodiscard]] size_t tiles() const { return g_.batch * down_ * across_; }

  void operator()(const Frame& frame, size_t begin, size_t end) const {
    end = std::min(end * gemm::kRows, tiles());
    for (begin *= gemm::kRows; begin < end; begin += group_) {
      std::array<Tile, kMaxGroup> tiles;
      const size_t count = std::min(group_, end - begin);
      for (size_t i = 0; i < count; ++i) {
        const size_t line = (begin + i) / across_;
        tiles[i] = {line / down_, tile_origin(g_.y, line % down_),
                    tile_origin(g_.x, (begin + i) % across_), kOut};
      }
      const uint32_t spoiled = convolve(frame, std::span(tiles).first(count));
      for (size_t i = 0; i < count; ++i) {
        if (((spoiled >> i) & 1) != 0) redo_by_pixel(frame, tiles[i]);
      }
      if (epilogue_) apply_epilogue(frame, std::span(tiles).first(count));
    }
  }

 private:
  static constexpr size_t kMaxGroup = 4 * gemm::kRows;

  struct Tile {
    size_t image;
    int y;
    int x;
    /// The outputs that are wanted along each axis.
    int size;
  };

  [[nodiscard]] size_t output_offset(size_t image, int y, int x) const {
    const size_t line = image * static_cast<size_t>(g_.y.output) + static_cast<size_t>(y);
    return (line * static_cast<size_t>(g_.x.output) + static_cast<size_t>(x)) * g_.out_channels;
  }

  void gather(const Frame& frame, const Tile& tile, float* rows) const {
    std::array<const float*, kPoints> pixels;
    auto* next = pixels.data();
    for (int i = 0; i < kIn; ++i) {
      const int y = g_.y.source(tile.y, i);
      const bool inside = i < tile.size + 2 && g_.y.contains(y);
      const float* line = frame.in<float>(0) + (inside ? g_.input_offset(tile.image, 0, y) : 0);
      for (int j = 0; j < kIn; ++j) {
        const int x = g_.x.source(tile.x, j);
        *next++ = inside && j < tile.size + 2 && g_.x.contains(x)
                      ? line + static_cast<size_t>(x) * g_.in_channels
                      : zeros_->data();
      }
    }
    transform_input_tile(pixels.data(), g_.in_channels, rows, in_stride_);
  }

  bool scatter(const Frame& frame, const Tile& tile, const float* rows) const {
    std::array<float*, size_t{kOut} * kOut> pixels;
    auto* next = pixels.data();
    for (int i = 0; i < kOut; ++i) {
      for (int j = 0; j < kOut; ++j) {
        const int y = tile.y + i * g_.y.dilation;
        const int x = tile.x + j * g_.x.dilation;
        const bool wanted = i < tile.size && j < tile.size && y < g_.y.output && x < g_.x.output;
        *next++ = wanted ? frame.out<float>() + output_offset(tile.image, y, x)
                         : frame.local_at<float>(discard_);
      }
    }
    return transform_output_tile(rows, out_stride_, has_bias_ ? frame.in<float>(2) : zeros_->data(),
                                 g_.out_channels, pixels.data());
  }

  /// Returns a bit for each tile with a result that is not finite.
  [[nodiscard]] uint32_t convolve(const Frame& frame, std::span<const Tile> tiles) const {
    auto* inputs = frame.local_at<float>(inputs_);
    auto* products = frame.local_at<float>(products_);
    for (size_t i = 0; i < tiles.size(); ++i) gather(frame, tiles[i], inputs + i * g_.in_channels);
    const auto matrix = static_cast<size_t>(gemm::packed_floats(g_.in_channels, g_.out_channels));
    for (size_t point = 0; point < kPoints; ++point) {
      gemm::multiply(tiles.size(), g_.out_channels, inputs + point * in_stride_, g_.in_channels,
                     {weights_ + point * matrix, g_.in_channels}, products + point * out_stride_,
                     g_.out_channels);
    }
    uint32_t spoiled = 0;
    for (size_t i = 0; i < tiles.size(); ++i) {
      if (!scatter(frame, tiles[i], products + i * g_.out_channels)) spoiled |= 1U << i;
    }
    return spoiled;
  }

  /// A NaN or an infinity spreads over its whole tile. With one window a tile, it reaches only the
  /// outputs that it should.
  void redo_by_pixel(const Frame& frame, const Tile& tile) const {
    for (int i = 0; i < kOut; ++i) {
      std::array<Tile, kOut> pixels;
      for (int j = 0; j < kOut; ++j) {
        pixels[static_cast<size_t>(j)] = {tile.image, tile.y + i * g_.y.dilation,
                                          tile.x + j * g_.x.dilation, 1};
      }
      static_cast<void>(convolve(frame, pixels));
    }
  }

  void apply_epilogue(const Frame& frame, std::span<const Tile> tiles) const {
    for (size_t first = 0, end = 1; first < tiles.size(); first = end++) {
      const Tile& tile = tiles[first];
      // Tiles side by side make longer runs.
      while (end < tiles.size() && tiles[end].x > tiles[end - 1].x) ++end;
      const auto run = static_cast<size_t>(std::min(tiles[end - 1].x + kOut, g_.x.output) - tile.x);
      for (int i = 0, y = tile.y; i < kOut && y < g_.y.output; ++i, y += g_.y.dilation) {
        epilogue_->apply(frame, output_offset(tile.image, y, tile.x), run * g_.out_channels);
      }
    }
  }

  Geometry g_;
  const float* weights_;
  std::shared_ptr<const Chain> epilogue_;
  std::shared_ptr<const Floats> zeros_;
  bool has_bias_;
  size_t across_;
  size_t down_;
  size_t group_;
  size_t in_stride_;
  size_t out_stride_;
  size_t inputs_;
  size_t products_;
  size_t discard_;
};

}  // namespace

bool winograd_pays(const Call& call) {
  const Ints weights = *call.input(1).sizes();
  if (weights.size() != 4 || weights[1] != 3 || weights[2] != 3 ||
      call.attrs<op::Conv>().groups != 1)
    return false;
  // Below this, the transforms cost more than they save; above it, four times the weights are too
  // many.
  constexpr int64_t kFewestChannels = 12;
  constexpr int64_t kMostChannelPairs = int64_t{256} * 256;
  if (std::min(weights[0], weights[3]) < kFewestChannels ||
      weights[0] * weights[3] > kMostChannelPairs)
    return false;
  double filled = 1;
  double tiles = 1;
  for (const WindowAxis& axis : window_axes(call).value_or(std::vector<WindowAxis>())) {
    if (axis.stride != 1 || axis.dilation > 16) return false;
    const int output = axis.output.known() ? static_cast<int>(axis.output.value()) : 64;
    const auto count = static_cast<double>(
        tile_count({.output = output, .dilation = static_cast<int>(axis.dilation)}));
    tiles *= count;
    filled *= output / (count * kOut);
  }
  return tiles >= gemm::kRows && filled >= 0.5;
}

PackedWeights pack_winograd(const Call& call) {
  const Ints sizes = *call.input(1).sizes();
  const auto outputs = static_cast<size_t>(sizes[0]);
  const auto inputs = static_cast<size_t>(sizes[3]);
  const auto matrix = static_cast<size_t>(gemm::packed_floats(inputs, outputs));
  PackedWeights packed{.data = Buffer(uint64_t{kPoints} * matrix * sizeof(float)),
                       .replaces = 0b10};
  const size_t panel_floats = (9 * inputs + 1) * gemm::kColumns;
  const Buffer plain(panel_floats * sizeof(float));
  for (size_t column = 0; column < outputs; column += gemm::kColumns) {
    // A panel of the plain weights has the output channels side by side, as the transformed ones
    // do.
    gemm::pack({call.input(1).data->as<float>() + column * 9 * inputs, 9 * inputs,
                std::min(gemm::kColumns, outputs - column), 1, 9 * inputs},
               plain.as<float>());
    float* panel = packed.data.as<float>() + column * (inputs + 1);
    for (size_t point = 0; point < kPoints; ++point)
      std::fill_n(panel + point * matrix, gemm::kColumns, 0.0f);
    for (size_t at = gemm::kColumns; at < (inputs + 1) * gemm::kColumns; at += kLanes) {
      std::array<Six, 3> lines;
      for (size_t y = 0; y < 3; ++y) {
        const auto tap = [&](size_t x) {
          return load(plain.as<float>() + (y * 3 + x) * inputs * gemm::kColumns + at);
        };
        lines[y] = transform_weights(tap(0), tap(1), tap(2));
      }
      for (size_t x = 0; x < kIn; ++x) {
        const Six points = transform_weights(lines[0][x], lines[1][x], lines[2][x]);
        for (size_t y = 0; y < kIn; ++y) store(panel + (x * kIn + y) * matrix + at, points[y]);
      }
    }
  }
  return packed;
}

void prepare_winograd(TaskBuilder& b, const Geometry& g) {
  const Winograd winograd(b, g);
  const double pairs = static_cast<double>(g.in_channels * g.out_channels);
  const double per_tile = gemm::nanoseconds(kPoints * pairs) +
                          8.0 * static_cast<double>(g.in_channels + g.out_channels);
  b.task.kernel = "winograd";
  b.task.flops = 18.0 * static_cast<double>(b.output_count()) * static_cast<double>(g.in_channels);
  b.parallel(divide_up(winograd.tiles(), gemm::kRows), per_tile * gemm::kRows, winograd);
  if (b.epilogue && !has_runs(g)) add_chain_phase(b);
}

}  // namespace siskin::conv
