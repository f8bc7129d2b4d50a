#include <algorithm>
#include <cmath>

#include "kernels/reduce/fold.h"
#include "kernels/reduce/reduce.h"
#include "kernels/registry.h"
#include "kernels/sliding_axis.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using Kind = op::Pool::Kind;

/// The taps of one window that fall inside the input.
struct Taps {
  size_t first;
  size_t count;
  /// What this axis adds to the divisor, as a factor.
  float cells;
};

[[gnu::noinline]] Taps taps_of(const SlidingAxis& axis, size_t at, Kind kind) {
  const auto position = static_cast<int>(at);
  const SlidingAxis::Taps inside = axis.inside(position);
  const int cells = kind == Kind::Average ? inside.count
                    : kind == Kind::AverageWithPadding
                        ? axis.taps_before(position, axis.input + axis.pad_after)
                        : 1;
  return {static_cast<size_t>(inside.start), static_cast<size_t>(inside.count),
          static_cast<float>(cells)};
}

/// A tile is a stretch of output rows.
struct Pooling {
  Kind kind;
  size_t channels;
  std::array<SlidingAxis, 3> axes;
  /// In local memory: a line for each tap in depth, and one for them all.
  size_t lines = 0;
  size_t line_floats = 0;

  [[nodiscard]] ReduceKind reduction() const {
    return kind == Kind::Max ? ReduceKind::Max : ReduceKind::Sum;
  }
};

/// Pools along a line whose first pixel is the input's `origin`. Windows that lie wholly inside the
/// input go together, and as one run of floats if the stride is 1.
void pool_line(const Pooling& p, const float* line, size_t origin, float cells, const Tile& tile,
               float* out) {
  const SlidingAxis& x = p.axes[2];
  const size_t end = tile.first_column + tile.columns.size;
  for (size_t at = tile.first_column, pixels = 0; at < end; at += pixels) {
    const Taps taps = taps_of(x, at, p.kind);
    pixels = 1;
    if (taps.count == static_cast<size_t>(x.kernel)) {
      pixels = std::min<size_t>(
          end - at, (x.input - x.extent() - x.source(static_cast<int>(at))) / x.stride + 1);
    }
    const bool dense = x.stride == 1;
    fold(p.reduction(),
         {line + (taps.count > 0 ? taps.first - origin : 0) * p.channels, out + at * p.channels,
          p.channels * (dense ? pixels : 1), taps.count, x.dilation * p.channels,
          dense ? 1 : pixels, x.stride * p.channels, p.channels, cells * taps.cells});
  }
}

/// The window's rows are combined first, as contiguous floats whatever the number of channels.
void pool_values(const Pooling& p, const Frame& frame, const Tile& tile) {
  const auto& [z, y, x] = p.axes;
  const size_t row_floats = x.input * p.channels;
  const size_t origin = std::clamp(x.source(static_cast<int>(tile.first_column)), 0, x.input);
  const size_t end =
      std::clamp(x.source(static_cast<int>(tile.first_column + tile.columns.size - 1)) + x.extent(),
                 0, x.input);
  const size_t floats = (end - origin) * p.channels;
  const Taps deep = taps_of(z, tile.plane % z.output, p.kind);
  const size_t plane = tile.plane / z.output * z.input + deep.first;
  auto* const lines = frame.local_at<float>(p.lines);
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
    const Taps high = taps_of(y, row, p.kind);
    const float* line =
        frame.in<float>(0) + (plane * y.input + high.first) * row_floats + origin * p.channels;
    if (high.count != 1 || deep.count != 1) {
      fold(p.reduction(), {line, lines + p.line_floats, floats, high.count, y.dilation * row_floats,
                           deep.count, z.dilation * y.input * row_floats, p.line_floats});
      line = lines + p.line_floats;
    }
    if (deep.count != 1) {
      fold(p.reduction(), {line, lines, floats, deep.count, p.line_floats});
      line = lines;
    }
    pool_line(p, line, origin, deep.cells * high.cells, tile,
              frame.out<float>() + (tile.plane * y.output + row) * x.output * p.channels);
  }
}

/// The first NaN wins, as it does in the maximum itself. A window of padding alone gives -1.
[[clang::minsize]] void pool_places(const Pooling& p, const Frame& frame, const Tile& tile) {
  const auto& [z, y, x] = p.axes;
  const float* const image =
      frame.in<float>(0) + tile.plane / z.output * z.input * y.input * x.input * p.channels;
  const Taps deep = taps_of(z, tile.plane % z.output, p.kind);
  for (size_t i = 0; i < tile.rows.size * tile.columns.size; ++i) {
    const size_t row = tile.first_row + i / tile.columns.size;
    const size_t column = tile.first_column + i % tile.columns.size;
    const Taps high = taps_of(y, row, p.kind);
    const Taps wide = taps_of(x, column, p.kind);
    int64_t* const best =
        frame.out<int64_t>() + ((tile.plane * y.output + row) * x.output + column) * p.channels;
    std::fill_n(best, p.channels, -1);
    for (size_t tap = 0; tap < deep.count * high.count * wide.count; ++tap) {
      const size_t line = tap / wide.count;
      const size_t plane = deep.first + line / high.count * z.dilation;
      const size_t place =
          (plane * y.input + high.first + line % high.count * y.dilation) * x.input + wide.first +
          tap % wide.count * x.dilation;
      for (size_t c = 0; c < p.channels; ++c) {
        const float so_far = image[(tap == 0 ? place : best[c]) * p.channels + c];
        if (tap == 0 || (!std::isnan(so_far) && !(image[place * p.channels + c] <= so_far))) {
          best[c] = static_cast<int64_t>(place);
        }
      }
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_pool(TaskBuilder& b) {
  if (b.input(0).dtype != DType::Float32) return prepare_byte_max_pool(b);
  b.task.kernel = "pool";
  const Sizes shape = b.shape(0);
  Pooling p{b.attrs<op::Pool>().kind, shape.back(), sliding_axes(b)};
  bool global = p.kind != Kind::ArgMax;
  double taps = 1;
  for (const SlidingAxis& axis : p.axes) {
    global &= axis.kernel == axis.input && axis.dilation == 1 && axis.pad + axis.pad_after == 0;
    taps *= std::clamp(axis.input, 1, axis.kernel);
  }
  if (global) {
    std::vector<bool> spatial(shape.size(), true);
    spatial.front() = false;
    spatial.back() = false;
    const bool averages = p.kind == Kind::Average || p.kind == Kind::AverageWithPadding;
    return add_reduction(b, averages ? ReduceKind::Mean : p.reduction(), spatial);
  }

  const auto& [z, y, x] = p.axes;
  // A line of about 16 kB stays in the first-level cache.
  const size_t pixels = std::max<size_t>(Tiling::kElements / p.channels / x.stride, 4);
  const uint64_t reach = std::min<uint64_t>(x.input, uint64_t{pixels - 1} * x.stride + x.extent());
  const uint64_t depth = std::clamp(z.input, 1, z.kernel);
  p.lines = b.reserve_local((depth + 1) * reach * p.channels * sizeof(float) + 16);
  p.line_floats = static_cast<size_t>(reach * p.channels);
  b.task.flops = taps * static_cast<double>(b.output_count());
  const bool places = p.kind == Kind::ArgMax;
  const auto pool = places ? pool_places : pool_values;
  const Tiling tiling(
      {{shape[0] * z.output}, {static_cast<size_t>(y.output)}, {static_cast<size_t>(x.output)}},
      pixels, static_cast<size_t>(static_cast<double>(4 * pixels) / taps));
  for_each_tile(b, tiling, 2 + taps * static_cast<double>(p.channels) * (places ? 4 : 0.1),
                [=](const Frame& frame, const Tile& tile) { pool(p, frame, tile); });
}

}  // namespace siskin::kernels
