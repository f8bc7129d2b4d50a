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

struct FramedAxis {
  size_t taps = 1;
  size_t frames = 1;
  size_t length = 1;
  size_t stride = 1;
  size_t dilation = 1;

  /// The frames whose tap lands on some places, and where that of the first does.
  struct Reach {
    size_t first;
    size_t count;
    size_t place;
  };
  [[nodiscard]] Reach reach(size_t tap, size_t place, size_t places) const {
    const size_t shift = tap * dilation;
    const auto first_from = [&](size_t at) {
      return std::min(divide_up(at - std::min(at, shift), stride), frames);
    };
    const size_t first = first_from(place);
    return {first, first_from(place + places) - first, first * stride + shift};
  }
};

/// A tile is some rows of the result, or a part of one. There are at least two axes.
struct Overlap {
  DType dtype;
  std::vector<FramedAxis> axes;
  size_t taps = 1;
  size_t frames = 1;

  [[clang::minsize]] void add_tap(const Frame& frame, const Tile& tile, size_t tap) const {
    const FramedAxis& x = axes.back();
    const FramedAxis& y = axes[axes.size() - 2];
    const auto across = x.reach(tap % x.taps, tile.first_column, tile.columns.size);
    const auto down = y.reach(tap / x.taps % y.taps, tile.first_row, tile.rows.size);
    if (across.count == 0) return;
    size_t from = tap * frames + down.first * x.frames + across.first;
    size_t plane = tile.plane;
    size_t outer_tap = tap / x.taps / y.taps;
    size_t step = x.frames * y.frames;
    for (size_t i = axes.size() - 2; i-- > 0;) {
      const FramedAxis& axis = axes[i];
      const auto deep = axis.reach(outer_tap % axis.taps, plane % axis.length, 1);
      if (deep.count == 0) return;
      from += deep.first * step;
      step *= axis.frames;
      outer_tap /= axis.taps;
      plane /= axis.length;
    }
    from += plane * taps * frames;
    size_t to = (tile.plane * y.length + down.place) * x.length + across.place;
    const size_t to_stride = y.stride * x.length;
    if (x.stride == 1)
      return add(dtype, frame, {down.count, across.count, from, x.frames, to, to_stride});
    for (size_t row = 0; row < down.count; ++row, from += x.frames, to += to_stride)
      add(dtype, frame, {across.count, 1, from, 1, to, x.stride});
  }

  void operator()(const Frame& frame, const Tile& tile) const {
    const size_t row = tile.plane * axes[axes.size() - 2].length + tile.first_row;
    std::fill_n(frame.out() + (row * axes.back().length + tile.first_column) * size_of(dtype),
                tile.rows.size * tile.columns.size * size_of(dtype), std::byte{0});
    for (size_t tap = 0; tap < taps; ++tap) add_tap(frame, tile, tap);
  }
};

}  // namespace

[[clang::minsize]] void prepare_overlap_add(TaskBuilder& b) {
  b.task.kernel = "overlap add";
  b.task.flops = static_cast<double>(b.count(0));
  const auto& attrs = b.attrs<op::OverlapAdd>();
  const Sizes shape = b.shape(0);
  const size_t count = attrs.strides.size();
  Overlap overlap{b.output().dtype, std::vector<FramedAxis>(count == 1 ? 1 : 0)};
  for (size_t i = 0; i < count; ++i) {
    overlap.axes.push_back({shape[1 + i], shape[1 + count + i], b.output_shape()[1 + i],
                            static_cast<size_t>(attrs.strides[i]),
                            static_cast<size_t>(attrs.dilations[i])});
    overlap.taps *= overlap.axes.back().taps;
    overlap.frames *= overlap.axes.back().frames;
  }
  LoopAxes loop{{shape[0]}};
  for (const FramedAxis& axis : overlap.axes) loop.push_back({axis.length});
  const double terms = b.task.flops / static_cast<double>(b.output_count());
  for_each_tile(b, Tiling(std::move(loop)), (1 + terms) / 4 + overlap.taps / 200.0, overlap);
}

}  // namespace siskin::kernels
