#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "graph/elements.h"
#include "graph/ops/sampling.h"
#include "kernels/registry.h"
#include "kernels/sampling/taps.h"
#include "kernels/simd.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using Kind = op::RoiPool::Kind;
using Taps = std::span<const PixelTap>;

/// A bin's taps are the products of those on its two axes. A tile is some channels of some bins.
struct RoiPooler {
  op::RoiPool attrs;
  DType dtype;
  DType index_dtype;
  Sizes shape;
  /// For the taps of one axis.
  size_t room;
  size_t taps_at;

  /// Keeps the precision of the model's type where a result is rounded to a pixel.
  [[nodiscard]] double rounded(double x) const {
    return dtype == DType::Float32 ? static_cast<float>(x) : x;
  }

  [[clang::minsize]] Taps whole_pixels(double low, double high, double bin, double bins,
                                       double size, PixelTap* taps) const {
    low = std::round(low);
    const double step = rounded(std::max(std::round(high) - low + 1, 1.0) / bins);
    const double end = std::min(std::ceil(rounded((bin + 1) * step)) + low, size);
    const double first = std::max(std::floor(rounded(bin * step)) + low, 0.0);
    size_t count = 0;
    for (; first + static_cast<double>(count) < end; ++count)
      taps[count] = {static_cast<uint32_t>(first + static_cast<double>(count)), 1};
    return {taps, count};
  }

  [[clang::minsize]] Taps samples(double low, double high, double bin, double bins, double size,
                                  PixelTap* taps) const {
    const double shift = attrs.half_pixel ? 0.5 : 0;
    low = rounded(low - shift);
    double extent = rounded(rounded(high - shift) - low);
    if (!attrs.half_pixel) extent = std::max(extent, 1.0);
    const double width = rounded(extent / bins);
    const double total = attrs.samples > 0 ? static_cast<double>(attrs.samples) : std::ceil(width);
    const double start = low + bin * width;
    const bool averages = attrs.kind == Kind::AlignAverage;
    size_t count = 0;
    const auto add = [&](double pixel, double weight) {
      const auto place = static_cast<uint32_t>(pixel);
      for (size_t i = count - std::min<size_t>(count, 2); averages && i < count; ++i) {
        if (taps[i].place == place) return void(taps[i].weight += weight / total);
      }
      taps[count++] = {place, averages ? weight / total : weight};
    };
    // A box may be far larger than the image, so only the samples near that are visited.
    const double first =
        attrs.samples > 0 ? 0 : std::max(std::floor((-2 - start) * total / width), 0.0);
    bool misses = first > 0;
    size_t i = 0;
    for (; first + i < total && 2 * i + 3 <= room; ++i) {
      const double at = start + (first + i + 0.5) * width / total;
      if (!(at >= -1 && at <= size)) {
        misses = true;
        continue;
      }
      const double inside = std::clamp(at, 0.0, size - 1);
      const double pixel = std::floor(inside);
      add(pixel, 1 - (inside - pixel));
      add(std::min(pixel + 1, size - 1), inside - pixel);
    }
    if (!averages && (misses || first + i < total)) add(0, 0);
    return {taps, count};
  }

  /// Four channels at a time share the taps. Past the last channel, it is done again.
  template <class T>
  SISKIN_KERNEL void pool(const Frame& frame, size_t from, size_t to, size_t channels, Taps rows,
                          Taps columns) const {
    constexpr size_t kGroup = 4;
    const size_t width = shape[3];
    const size_t plane = shape[2] * width;
    const auto bins = static_cast<size_t>(attrs.height * attrs.width);
    const bool averages = attrs.kind == Kind::AlignAverage;
    const double none = averages || rows.empty() || columns.empty() ? 0 : -HUGE_VAL;
    for (size_t first = 0; first < channels; first += kGroup) {
      const auto channel = [&](size_t i) { return std::min(first + i, channels - 1); };
      double results[kGroup] = {none, none, none, none};
      for (const PixelTap& row : rows) {
        for (const PixelTap& column : columns) {
          const double weight = row.weight * column.weight;
          const T* const pixel = frame.in<T>(0) + from + row.place * width + column.place;
#pragma unroll
          for (size_t i = 0; i < kGroup; ++i) {
            const double term = weight * pixel[channel(i) * plane];
            double& result = results[i];
            result = averages ? result + term : term > result || term != term ? term : result;
          }
        }
      }
#pragma unroll
      for (size_t i = 0; i < kGroup; ++i)
        frame.out<T>()[to + channel(i) * bins] = static_cast<T>(results[i]);
    }
  }

  [[clang::minsize]] void operator()(const Frame& frame, const Tile& tile) const {
    int64_t image = 0;
    std::array<double, 4> box;
    read_elements(index_dtype, frame.in(2), tile.plane, {&image, 1});
    read_elements(dtype, frame.in(1), 4 * tile.plane, box);
    if (static_cast<uint64_t>(image) >= shape[0]) {
      run_failed("a box is for image {}, in a batch of {}", {image, shape[0]});
    }
    const auto taps_of = [&](size_t axis, size_t bin, int64_t bins) {
      return (this->*(attrs.kind == Kind::Max ? &RoiPooler::whole_pixels : &RoiPooler::samples))(
          rounded(box[axis] * attrs.scale), rounded(box[axis + 2] * attrs.scale), bin,
          static_cast<double>(bins), shape[3 - axis],
          frame.local_at<PixelTap>(taps_at) + axis * room);
    };
    const auto width = static_cast<size_t>(attrs.width);
    const size_t bins = attrs.height * width;
    const size_t from = (image * shape[1] + tile.first_row) * shape[2] * shape[3];
    Taps rows;
    for (size_t bin = tile.first_column; bin < tile.first_column + tile.columns.size; ++bin) {
      if (bin == tile.first_column || bin % width == 0)
        rows = taps_of(1, bin / width, attrs.height);
      (this->*(dtype == DType::Float32 ? &RoiPooler::pool<float> : &RoiPooler::pool<double>))(
          frame, from, (tile.plane * shape[1] + tile.first_row) * bins + bin, tile.rows.size, rows,
          taps_of(0, bin % width, attrs.width));
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_roi_pool(TaskBuilder& b) {
  constexpr size_t kBins = 64;
  constexpr size_t kChannels = 64;
  b.task.kernel = "roi_pool";
  const auto& attrs = b.attrs<op::RoiPool>();
  const Sizes shape = b.shape(0);
  if (b.count(0) == 0) run_failed("there is no pixel for the boxes to hold");
  // Samples that adapt lie more than half a pixel apart.
  const uint64_t room =
      2 * std::max<uint64_t>(attrs.samples, 2 * uint64_t{std::max(shape[2], shape[3])} + 10) + 1;
  const size_t taps_at = b.reserve_local(2 * room * sizeof(PixelTap));
  const size_t bins = attrs.height * attrs.width;
  const double taps = attrs.samples > 0 ? 4.0 * attrs.samples * attrs.samples
                                        : 4 + 0.25 * shape[2] * shape[3] / bins;
  for_each_tile(
      b, Tiling({{b.count(2)}, {shape[1]}, {bins}}, kBins, std::min(bins, kBins) * kChannels), taps,
      RoiPooler{attrs, b.output().dtype, b.input(2).dtype, shape, static_cast<size_t>(room),
                taps_at});
}

}  // namespace siskin::kernels
