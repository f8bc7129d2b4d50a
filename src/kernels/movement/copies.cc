#include "kernels/movement/copies.h"

#include <algorithm>

#include "kernels/movement/copy_tile.h"

namespace siskin {
namespace {

constexpr size_t kTileBytes = 16384;
/// A contiguous run up to this long is copied as one piece.
constexpr size_t kLongestUnit = 2048;
/// A transposition reads this many lines side by side.
constexpr size_t kTransposedColumns = 32;

bool is_contiguous(const LoopAxis& axis, size_t unit) {
  return axis.strides[0] == static_cast<ptrdiff_t>(unit) && axis.strides[1] == axis.strides[0];
}

}  // namespace

[[clang::minsize]] Copy copy_between(const TaskBuilder& b, const Sizes& result_shape,
                                     const Sizes& source_shape) {
  const size_t unit = size_of(b.output().dtype);
  const auto to = strides_of(result_shape, unit);
  const auto from = strides_of(source_shape, unit);
  Copy copy{.axes = LoopAxes(to.size())};
  for (size_t i = 0; i < to.size(); ++i) copy.axes[i] = {result_shape[i], {to[i], from[i]}};
  return copy;
}

[[clang::minsize]] void Copies::add(Copy copy) {
  LoopAxes axes = std::move(copy.axes);
  copy.axes = {};
  merge_axes(axes);
  for (const LoopAxis& axis : axes) {
    if (axis.size == 0) return;
  }
  size_t unit = size_of(b_.output().dtype);
  if (!axes.empty() && is_contiguous(axes.back(), unit) &&
      axes.back().size * unit <= kLongestUnit) {
    unit *= axes.back().size;
    axes.pop_back();
  }
  const size_t pieces = kTileBytes / std::max<size_t>(unit, 4);
  size_t max_columns = pieces;
  const bool runs = !axes.empty() && is_contiguous(axes.back(), unit);
  // Short pieces are read along the source's own innermost axis, so that cache lines are used up.
  for (size_t i = 0; unit < 64 && !runs && i + 1 < axes.size(); ++i) {
    if (axes[i].strides[1] != static_cast<ptrdiff_t>(unit) || axes.back().strides[1] == 0) continue;
    if (axes[i].size >= 16) max_columns = kTransposedColumns;
    for (; i + 2 < axes.size(); ++i) std::swap(axes[i], axes[i + 1]);
  }
  Tiling tiling(std::move(axes), max_columns, pieces);
  const double per_piece = static_cast<double>(unit) / 24 + (runs ? 0 : 0.25);
  nanoseconds_ += tiling.nanoseconds_per_tile(per_piece) * static_cast<double>(tiling.count());
  const size_t end = tiling.count() + (parts_.empty() ? 0 : parts_.back().end);
  parts_.push_back({std::move(copy), unit, std::move(tiling), end});
}

[[clang::minsize]] void Copies::finish() {
  if (parts_.empty()) return;
  const size_t items = parts_.back().end;
  b_.parallel(
      items, nanoseconds_ / static_cast<double>(items),
      [parts = std::move(parts_)](const Frame& frame, size_t begin, size_t end) {
        for (auto part = std::ranges::upper_bound(parts, begin, {}, &Part::end); begin < end;
             ++part) {
          const Copy& copy = part->copy;
          const std::array<uint64_t, 2> value = {copy.value};
          const std::byte* const from = copy.source == Copy::kResult ? frame.out()
                                        : copy.source == Copy::kValue
                                            ? reinterpret_cast<const std::byte*>(value.data())
                                            : frame.in(copy.source);
          const size_t first = part->end - part->tiling.count();
          const size_t stop = std::min(end, part->end);
          part->tiling.visit(begin - first, stop - first, [&](const Tile& tile) {
            copy_tile(frame.out() + (copy.to + tile.start[0]), from + (copy.from + tile.start[1]),
                      tile.rows, tile.columns, part->unit);
          });
          begin = stop;
        }
      });
  parts_.clear();
  nanoseconds_ = 0;
}

[[clang::minsize]] void copy_or_view(TaskBuilder& b, Copy copy) {
  merge_axes(copy.axes);
  if (copy.axes.empty() ||
      (copy.axes.size() == 1 && is_contiguous(copy.axes[0], size_of(b.output().dtype)))) {
    b.task.view_offset = copy.from;
    return;
  }
  Copies copies(b);
  copies.add(std::move(copy));
  copies.finish();
}

}  // namespace siskin
