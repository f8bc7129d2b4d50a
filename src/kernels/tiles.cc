#include "kernels/tiles.h"

#include <algorithm>

#include "base/limits.h"

namespace siskin {
namespace {

void advance(Offsets& offsets, const Offsets& strides, ptrdiff_t steps) {
#pragma clang loop unroll(full)
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += strides[i] * steps;
}

/// The axis that counts blocks of `block` steps along another.
LoopAxis blocks_of(const LoopAxis& axis, size_t block) {
  LoopAxis blocks{divide_up(axis.size, block)};
  if (blocks.size > 1) advance(blocks.strides, axis.strides, static_cast<ptrdiff_t>(block));
  return blocks;
}

}  // namespace

[[clang::minsize]] void merge_axes(LoopAxes& axes) {
  size_t kept = 0;
  for (LoopAxis axis : axes) {
    if (axis.size == 1) continue;
    Offsets whole = {};
    advance(whole, axis.strides, static_cast<ptrdiff_t>(axis.size));
    if (kept > 0 && axes[kept - 1].strides == whole) axis.size *= axes[--kept].size;
    axes[kept++] = axis;
  }
  axes.resize(kept);
}

[[clang::minsize]] std::vector<ptrdiff_t> strides_of(const Sizes& shape, size_t unit) {
  std::vector<ptrdiff_t> strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) {
    strides[axis] = static_cast<ptrdiff_t>(unit);
  }
  return strides;
}

[[clang::minsize]] LoopAxes broadcast_loop(const TaskBuilder& b) {
  LoopAxes axes(b.output().shape->size());
  for (size_t tensor = 0; tensor <= b.input_count(); ++tensor) {
    const Shape& shape = *(tensor == 0 ? b.output() : b.input(tensor - 1)).shape;
    ptrdiff_t stride = 1;
    for (size_t back = 1; back <= shape.size(); ++back) {
      const auto size = static_cast<ptrdiff_t>(shape[shape.size() - back].value());
      if (size == 1) continue;
      axes[axes.size() - back].size = size;
      axes[axes.size() - back].strides[tensor] = stride;
      stride *= size;
    }
  }
  merge_axes(axes);
  return axes;
}

AroundAxis::AroundAxis(const Sizes& shape, size_t axis)
    : outer(product(std::span(shape).first(axis))),
      length(shape[axis]),
      inner(product(std::span(shape).subspan(axis + 1))) {}

[[clang::minsize]] Tiling::Tiling(LoopAxes axes, size_t max_columns, size_t elements)
    : axes_(std::move(axes)) {
  while (axes_.size() < 2) {
    axes_.resize(axes_.size() + 1);
    std::swap(axes_.front(), axes_.back());
  }
  LoopAxis* const last = &axes_.back();
  columns_ = last[0];
  rows_ = last[-1];
  tile_columns_ = std::max<size_t>(std::min(columns_.size, max_columns), 1);
  size_t rows = elements / tile_columns_;
  // Whole vectors, for the kernels that take four rows at once.
  if (rows > 4) rows -= rows % 4;
  tile_rows_ = std::max<size_t>(std::min(rows_.size, rows), 1);
  last[0] = blocks_of(columns_, tile_columns_);
  last[-1] = blocks_of(rows_, tile_rows_);
  for (const LoopAxis& axis : axes_) count_ *= axis.size;
}

double Tiling::nanoseconds_per_tile(double per_element) const {
  const double rows = static_cast<double>(rows_.size) / axes_[axes_.size() - 2].size;
  const double columns = static_cast<double>(columns_.size) / axes_.back().size;
  return 10 + rows * (1 + columns * per_element);
}

void Tiling::visit(size_t begin, size_t end, FunctionRef<void(const Tile&)> body) const {
  // A tiny step then does no division, and reads no memory but this object's.
  if (count_ == 1 && begin < end) return body({.rows = rows_, .columns = columns_});
  const size_t last = axes_.size() - 1;
  std::array<size_t, kMaxRank + 2> place;
  Tile tile{.rows = rows_, .columns = columns_};
  for (size_t axis = last + 1, rest = begin; axis-- > 0;) {
    place[axis] = rest % axes_[axis].size;
    rest /= axes_[axis].size;
    advance(tile.start, axes_[axis].strides, static_cast<ptrdiff_t>(place[axis]));
    if (axis == last - 1) tile.plane = rest;
  }
  while (begin < end) {
    tile.first_row = place[last - 1] * tile_rows_;
    tile.first_column = place[last] * tile_columns_;
    tile.rows.size = std::min(tile_rows_, rows_.size - tile.first_row);
    tile.columns.size = std::min(tile_columns_, columns_.size - tile.first_column);
    body(tile);
    if (++begin == end) return;
    size_t axis = last;
    for (; place[axis] + 1 == axes_[axis].size; --axis) {
      if (place[axis] == 0) continue;
      advance(tile.start, axes_[axis].strides, -static_cast<ptrdiff_t>(place[axis]));
      place[axis] = 0;
    }
    ++place[axis];
    advance(tile.start, axes_[axis].strides, 1);
    if (axis + 1 < last) ++tile.plane;
  }
}

[[clang::minsize]] void for_each_tile(TaskBuilder& b, Tiling tiling, double nanoseconds_per_element,
                                      TileBody body) {
  const size_t count = tiling.count();
  if (count == 0) return;
  const double nanoseconds = tiling.nanoseconds_per_tile(nanoseconds_per_element);
  b.parallel(count, nanoseconds,
             [tiling = std::move(tiling), body = std::move(body)](const Frame& frame, size_t begin,
                                                                  size_t end) {
               tiling.visit(begin, end, [&](const Tile& tile) { body(frame, tile); });
             });
}

void serialize_if_below_a_byte(TaskBuilder& b) {
  if (size_of(b.output().dtype) == 0) b.task.phases.back().serial = true;
}

}  // namespace siskin
