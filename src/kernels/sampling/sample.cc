#include <algorithm>
#include <cmath>

#include "graph/ops/sampling.h"
#include "kernels/registry.h"
#include "kernels/sampling/taps.h"
#include "kernels/simd.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using simd::F32;
using simd::I32;
using Mode = op::Sample::Mode;
using Outside = op::Sample::Outside;
using Coordinates = op::Sample::Coordinates;

/// A tile's taps are found once, and then serve each of its channels.
constexpr size_t kPoints = 128;
constexpr size_t kChannels = 128;

/// Keys' cubic convolution with a = -0.75, at a distance of up to 2.
double cubic_weight(double distance) {
  constexpr double kA = -0.75;
  if (distance <= 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return ((distance - 5) * distance + 8) * distance * kA - 4 * kA;
}

/// The four pixels around a point.
struct Square {
  std::array<uint32_t, 4> places;
  F32 weights;
  I32 used;
};

struct Sampler {
  op::Sample attrs;
  Sizes image;
  size_t channels;
  size_t points;
  size_t taps_at;

  [[nodiscard]] int taps_on_axis() const {
    return attrs.mode == Mode::Nearest ? 1 : attrs.mode == Mode::Linear ? 2 : 4;
  }

  /// The pixel that stands for one outside the image, or -1 for a zero.
  [[nodiscard]] int64_t pixel_for(int64_t outside, int64_t size) const {
    if (attrs.outside == Outside::Zeros || size == 0) return -1;
    if (attrs.outside == Outside::Border || size == 1) return outside < 0 ? 0 : size - 1;
    const int64_t repeats_edge = attrs.coordinates == Coordinates::Edges ? 1 : 0;
    const int64_t period = 2 * (size - 1 + repeats_edge);
    const int64_t phase = (outside % period + period) % period;
    return phase < size ? phase : period - repeats_edge - phase;
  }

  /// Multiplies `count` taps by those of one more axis, and returns their new number.
  SISKIN_KERNEL size_t spread(PixelTap* taps, size_t count, double at, size_t size,
                              size_t stride) const {
    constexpr double kFar = 0x1p52;
    const int wanted = taps_on_axis();
    at = std::clamp(at, -kFar, kFar);
    const double start = wanted == 1 ? std::nearbyint(at) : std::floor(at) - (wanted == 4 ? 1 : 0);
    // NaN reads the first pixel with a weight of NaN.
    const int64_t first = at == at ? static_cast<int64_t>(start) : 0;
    std::array<PixelTap, 4> own;
    size_t found = 0;
    for (int i = 0; i < wanted; ++i) {
      int64_t pixel = first + i;
      if (static_cast<uint64_t>(pixel) >= size)
        pixel = pixel_for(pixel, static_cast<int64_t>(size));
      const double distance = std::abs(start + i - at);
      const double weight = wanted == 2   ? 1 - distance
                            : wanted == 4 ? cubic_weight(distance)
                                          : 1 + 0 * at;
      if (pixel >= 0) own[found++] = {static_cast<uint32_t>(pixel * stride), weight};
    }
    for (size_t i = found; i-- > 0;) {
      for (size_t j = 0; j < count; ++j) {
        taps[i * count + j] = {taps[j].place + own[i].place, taps[j].weight * own[i].weight};
      }
    }
    return count * found;
  }

  template <class T>
  [[nodiscard]] T in_pixels(T at, size_t length) const {
    const auto size = static_cast<T>(length);
    if (attrs.coordinates == Coordinates::Pixels) return at;
    return attrs.coordinates == Coordinates::Edges ? ((at + 1) * size - 1) / 2
                                                   : (at + 1) / 2 * (size - 1);
  }

  [[nodiscard]] Square square_at(float x, float y) const {
    const size_t width = image[1];
    if (x >= 0 && y >= 0 && x < static_cast<float>(width) - 1 &&
        y < static_cast<float>(image[0]) - 1) {
      if (attrs.mode == Mode::Nearest) {
        const uint32_t place = static_cast<int32_t>(std::nearbyint(y)) * width +
                               static_cast<int32_t>(std::nearbyint(x));
        return {{place}, F32{1}, I32{-1}};
      }
      const auto left = static_cast<int32_t>(x);
      const auto top = static_cast<int32_t>(y);
      x -= static_cast<float>(left);
      y -= static_cast<float>(top);
      const uint32_t place = top * width + left;
      const uint32_t below = place + width;
      return {{place, place + 1, below, below + 1},
              F32{1 - x, x, 1 - x, x} * F32{1 - y, 1 - y, y, y},
              ~I32{}};
    }
    std::array<PixelTap, 4> taps{{{0, 1}}};
    const size_t count =
        spread(taps.data(), spread(taps.data(), 1, x, width, 1), y, image[0], width);
    Square square{};
    for (size_t i = 0; i < count; ++i) {
      square.places[i] = taps[i].place;
      square.weights[i] = static_cast<float>(taps[i].weight);
      square.used[i] = -1;
    }
    return square;
  }

  /// The common cases: linear and nearest, on two axes of float32.
  SISKIN_KERNEL void sample_squares(const Frame& frame, const Tile& tile) const {
    const float* grid = frame.in<float>(1) + (tile.plane * points + tile.first_column) * 2;
    std::array<Square, kPoints> room;
    const std::span squares(room.data(), tile.columns.size);
    for (Square& square : squares) {
      square = square_at(in_pixels(grid[0], image[1]), in_pixels(grid[1], image[0]));
      grid += 2;
    }
    for (size_t row = 0; row < tile.rows.size; ++row) {
      const size_t plane = tile.plane * channels + tile.first_row + row;
      const float* const from = frame.in<float>(0) + plane * image[0] * image[1];
      float* to = frame.out<float>() + plane * points + tile.first_column;
      for (const auto& [at, weights, used] : squares) {
        const F32 pixels{from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
        *to++ = simd::sum_of_lanes((F32)((I32)pixels & used) * weights);
      }
    }
  }

  template <class T>
  SISKIN_KERNEL void sample(const Frame& frame, const Tile& tile) const {
    auto* const taps = frame.local_at<PixelTap>(taps_at);
    const T* grid = frame.in<T>(1) + (tile.plane * points + tile.first_column) * image.size();
    std::array<const PixelTap*, kPoints> ends;
    PixelTap* next = taps;
    for (size_t point = 0; point < tile.columns.size; ++point) {
      *next = {0, 1};
      size_t count = 1;
      for (size_t axis = image.size(), stride = 1; axis-- > 0; stride *= image[axis]) {
        count = spread(next, count, in_pixels(*grid++, image[axis]), image[axis], stride);
      }
      ends[point] = next += count;
    }
    const size_t pixels = product(image);
    for (size_t row = 0; row < tile.rows.size; ++row) {
      const size_t plane = tile.plane * channels + tile.first_row + row;
      const T* const from = frame.in<T>(0) + plane * pixels;
      T* const to = frame.out<T>() + plane * points + tile.first_column;
      const PixelTap* tap = taps;
      for (size_t point = 0; point < tile.columns.size; ++point) {
        double sum = 0;
        for (; tap != ends[point]; ++tap) sum += tap->weight * from[tap->place];
        to[point] = static_cast<T>(sum);
      }
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_sample(TaskBuilder& b) {
  b.task.kernel = "sample";
  const Sizes shape = b.shape(0);
  Sampler sampler{b.attrs<op::Sample>(), Sizes(shape.begin() + 2, shape.end()), shape[1],
                  b.output_count() / shape[0] / shape[1], 0};
  size_t taps = 1;
  for (size_t i = 0; i < sampler.image.size(); ++i) taps *= sampler.taps_on_axis();
  sampler.taps_at = b.reserve_local(kPoints * taps * sizeof(PixelTap));
  // Float32 holds each whole coordinate of such an image.
  const bool is_plain = sampler.attrs.mode <= Mode::Nearest && shape.size() == 4 &&
                        b.count(0) > 0 && std::max(shape[2], shape[3]) <= size_t{1} << 24;
  const auto body = b.output().dtype == DType::Float64 ? &Sampler::sample<double>
                    : is_plain                         ? &Sampler::sample_squares
                                                       : &Sampler::sample<float>;
  for_each_tile(b, Tiling({{shape[0]}, {shape[1]}, {sampler.points}}, kPoints, kPoints * kChannels),
                static_cast<double>(taps) * (0.5 + 4.0 / static_cast<double>(shape[1])),
                [=](const Frame& frame, const Tile& tile) { (sampler.*body)(frame, tile); });
}

}  // namespace siskin::kernels
