#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

struct Scan {
  op::Cumulative attrs;
  AroundAxis lines;
};

/// Each result follows from the one before it, so tiles run in order and carry nothing else.
template <class T>
void scan_tile(const Scan& scan, const Frame& frame, const Tile& tile) {
  const bool product = scan.attrs.product;
  const auto inner = static_cast<ptrdiff_t>(scan.lines.inner);
  const ptrdiff_t step = scan.attrs.reverse ? -inner : inner;
  const ptrdiff_t lag = scan.attrs.exclusive ? step : 0;
  const size_t row = scan.attrs.reverse ? scan.lines.length - 1 - tile.first_row : tile.first_row;
  const size_t start = (tile.plane * scan.lines.length + row) * inner + tile.first_column;
  const T* const from = frame.in<T>(0);
  T* const to = frame.out<T>();
  for (size_t column = 0; column < tile.columns.size; ++column) {
    auto at = static_cast<ptrdiff_t>(start + column);
    size_t left = tile.rows.size;
    if (tile.first_row == 0) {
      to[at] = scan.attrs.exclusive ? static_cast<T>(product) : from[at];
      at += step;
      --left;
    }
    for (T total = to[at - step]; left > 0; --left, at += step) {
      to[at] = total = product ? total * from[at - lag] : total + from[at - lag];
    }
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
  const Scan scan{b.attrs<op::Cumulative>(), {b.shape(0), axis}};
  // Few rows at once, because rows a power of two apart compete for a set of the cache.
  const size_t elements =
      std::min(Tiling::kElements, scan.lines.inner * (scan.lines.inner < 64 ? 256 : 4));
  for_each_tile(
      b, Tiling({{scan.lines.outer}, {scan.lines.length}, {scan.lines.inner}}, 1024, elements), 1,
      [=](const Frame& frame, const Tile& tile) { body(scan, frame, tile); });
  b.task.phases.back().serial = true;
}

}  // namespace siskin::kernels
