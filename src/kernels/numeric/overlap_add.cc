#include <algorithm>

#include "graph/ops/numeric.h"
#include "kernels/elementwise/vector_loops.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

/// Rows of elements to be added to as many of the result.
struct Addition {
  size_t rows;
  size_t columns;
  size_t from;
  size_t from_stride;
  size_t to;
  size_t to_stride;
};

void add(DType dtype, const Frame& frame, Addition a) {
  if (dtype == DType::Float32) {
    float* const to = frame.out<float>() + a.to;
    return apply_binary(BinaryKind::Add, {a.rows, a.columns, to, a.to_stride}, {to, a.to_stride},
                        {frame.in<float>(0) + a.from, a.from_stride});
  }
  for (; a.rows > 0; --a.rows, a.from += a.from_stride, a.to += a.to_stride) {
    const auto add_row = [&]<class T>(T* to) {
      combine_blocks(BinaryKind::Add, dtype, std::span(to + a.to, a.columns),
                     frame.in<T>(0) + a.from);
    };
    dtype == DType::Float64 ? add_row(frame.out<double>()) : add_row(frame.out<int64_t>());
  }
}

/// A tile is some lines of the result, or a part of one. A line is `length` cells.
struct Overlap {
  DType dtype;
  size_t taps;
  size_t lines;
  size_t frames;
  size_t cell;
  size_t length;
  size_t stride;
  size_t dilation;

  /// The first frame whose tap, at `shift`, lands on `place` or after it.
  [[nodiscard]] size_t first_frame(size_t place, size_t shift) const {
    return std::min(divide_up(place - std::min(place, shift), stride), frames);
  }

  [[clang::minsize]] void operator()(const Frame& frame, const Tile& tile) const {
    const size_t line = (tile.plane * lines + tile.first_row) * length;
    const size_t unit = cell * size_of(dtype);
    std::fill_n(frame.out() + (line + tile.first_column) * unit,
                tile.rows.size * tile.columns.size * unit, std::byte{0});
    for (size_t tap = 0; tap < taps; ++tap) {
      const size_t shift = tap * dilation;
      const size_t first = first_frame(tile.first_column, shift);
      const size_t count = first_frame(tile.first_column + tile.columns.size, shift) - first;
      if (count == 0) continue;
      size_t from = (((tile.plane * taps + tap) * lines + tile.first_row) * frames + first) * cell;
      size_t to = (line + first * stride + shift) * cell;
      if (stride == 1) {
        add(dtype, frame, {tile.rows.size, count * cell, from, frames * cell, to, length * cell});
        continue;
      }
      for (size_t row = 0; row < tile.rows.size; ++row, from += frames * cell, to += length * cell)
        add(dtype, frame, {count, cell, from, cell, to, stride * cell});
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_overlap_add(TaskBuilder& b) {
  b.task.kernel = "overlap add";
  b.task.flops = static_cast<double>(b.count(0));
  const auto& attrs = b.attrs<op::OverlapAdd>();
  const Sizes shape = b.shape(0);
  const Overlap overlap{b.output().dtype,
                        shape[1],
                        shape[2],
                        shape[3],
                        shape[4],
                        b.output_shape()[2],
                        static_cast<size_t>(attrs.stride),
                        static_cast<size_t>(attrs.dilation)};
  const size_t cells = std::max<size_t>(Tiling::kElements / overlap.cell, 1);
  const double terms = 1 + b.task.flops / static_cast<double>(b.output_count());
  for_each_tile(b, Tiling({{shape[0]}, {overlap.lines}, {overlap.length}}, cells, cells),
                terms * static_cast<double>(overlap.cell) / 4, overlap);
}

}  // namespace siskin::kernels
