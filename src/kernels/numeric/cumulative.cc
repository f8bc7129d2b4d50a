#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "kernels/registry.h"
#include "kernels/simd.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

/// A tile's columns are lines, and its rows a stretch of them.
struct Scan {
  op::Cumulative attrs;
  AroundAxis lines;
  /// Between neighbouring lines.
  size_t gap;
};

/// The first row has no totals before it. The last vector overlaps the one before.
SISKIN_KERNEL void scan_row(op::Cumulative attrs, const float* totals, const float* terms,
                            float* to, size_t count) {
  for (size_t next = 0; next < count; next += simd::kLanes) {
    const size_t at = std::min(next, count - simd::kLanes);
    simd::F32 x = simd::load(terms + at);
    if (totals) {
      x = attrs.product ? simd::load(totals + at) * x : simd::load(totals + at) + x;
    } else if (attrs.exclusive) {
      x = simd::splat(attrs.product ? 1 : 0);
    }
    simd::store(to + at, x);
  }
}

/// Each result follows from the one before it, so tiles run in order and carry nothing else.
template <class T>
void scan_tile(const Scan& scan, const Frame& frame, const Tile& tile) {
  const bool product = scan.attrs.product;
  const auto inner = static_cast<ptrdiff_t>(scan.lines.inner);
  const ptrdiff_t step = scan.attrs.reverse ? -inner : inner;
  const ptrdiff_t lag = scan.attrs.exclusive ? step : 0;
  const size_t row = scan.attrs.reverse ? scan.lines.length - 1 - tile.first_row : tile.first_row;
  const size_t start =
      (tile.plane * scan.lines.length + row) * inner + tile.first_column * scan.gap;
  const T* const from = frame.in<T>(0);
  T* const to = frame.out<T>();
  if constexpr (std::is_same_v<T, float>) {
    if (inner > 1 && tile.columns.size >= simd::kLanes) {
      auto at = static_cast<ptrdiff_t>(start);
      for (size_t i = tile.first_row; i < tile.first_row + tile.rows.size; ++i, at += step) {
        scan_row(scan.attrs, i == 0 ? nullptr : to + (at - step), from + (i == 0 ? at : at - lag),
                 to + at, tile.columns.size);
      }
      return;
    }
  }
  for (size_t column = 0; column < tile.columns.size; ++column) {
    auto at = static_cast<ptrdiff_t>(start + column * scan.gap);
    size_t left = tile.rows.size;
    if (tile.first_row == 0) {
      to[at] = scan.attrs.exclusive ? static_cast<T>(product) : from[at];
      at += step;
      --left;
    }
    T total = to[at - step];
    for (; product && left > 0; --left, at += step) to[at] = total *= from[at - lag];
    for (; left > 0; --left, at += step) to[at] = total += from[at - lag];
  }
}

}  // namespace

[[clang::minsize]] void prepare_cumulative(TaskBuilder& b) {
  b.task.kernel = "cumulative";
  const DType dtype = b.input(0).dtype;
  if (size_of(dtype) < 4) unsupported("running totals of {}", {name_of(dtype)});
  const auto body = dtype == DType::Float32   ? scan_tile<float>
                    : dtype == DType::Float64 ? scan_tile<double>
                    : size_of(dtype) == 4     ? scan_tile<uint32_t>
                                              : scan_tile<uint64_t>;
  const size_t axis = resolve_axis(b.input(1).ints()->front(), b.shape(0).size());
  const AroundAxis lines(b.shape(0), axis);
  const bool is_last = lines.inner == 1;
  const Scan scan{b.attrs<op::Cumulative>(), lines, is_last ? lines.length : 1};
  for_each_tile(b,
                is_last ? Tiling({{lines.length}, {lines.outer}}, 16, 4 * Tiling::kElements)
                        : Tiling({{lines.outer}, {lines.length}, {lines.inner}}),
                1, [=](const Frame& frame, const Tile& tile) { body(scan, frame, tile); });
  b.task.phases.back().serial = true;
}

}  // namespace siskin::kernels
