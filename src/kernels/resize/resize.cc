#include <algorithm>
#include <memory>

#include "graph/elements.h"
#include "kernels/indexing/pick.h"
#include "kernels/movement/copies.h"
#include "kernels/registry.h"
#include "kernels/resize/interpolate.h"

namespace siskin::kernels {
namespace {

using SharedTaps = std::shared_ptr<const ResizeTaps>;
/// For each axis of the tensor; null where it stays as it is.
using TapsByAxis = std::vector<SharedTaps>;

/// A nearest resize that repeats each element a whole number of times is one strided copy.
[[clang::minsize]] bool add_repetition(TaskBuilder& b, const TapsByAxis& by_axis) {
  Copy copy = copy_between(b, b.output_shape(), b.shape(0));
  LoopAxes axes(2 * by_axis.size());
  for (size_t i = 0; i < by_axis.size(); ++i) {
    size_t times = 1;
    if (const ResizeTaps* taps = by_axis[i].get()) {
      times = taps->output / taps->input;
      if (!taps->weights.empty() || taps->output % taps->input != 0) return false;
      if (taps->end_inside - taps->first_inside != taps->output) return false;
      for (size_t at = 0; at < taps->output; ++at) {
        if (taps->places[at] != at / times) return false;
      }
    }
    const auto [size, strides] = copy.axes[i];
    axes[2 * i] = {size / times, {strides[0] * static_cast<ptrdiff_t>(times), strides[1]}};
    axes[2 * i + 1] = {times, {strides[0], 0}};
  }
  copy.axes = std::move(axes);
  copy_or_view(b, std::move(copy));
  return true;
}

/// Two neighbouring axes with two taps each and channels inside them need no intermediate.
[[clang::minsize]] bool add_bilinear(TaskBuilder& b, const TapsByAxis& by_axis, size_t first) {
  if (first + 1 == by_axis.size() || b.output().dtype != DType::Float32) return false;
  const SharedTaps& y = by_axis[first];
  const SharedTaps& x = by_axis[first + 1];
  if (!x || x->per_output != 2 || y->per_output != 2) return false;
  const AroundAxis around(b.shape(0), first);
  const size_t inner = around.inner / x->input;
  if (inner == 1) return false;
  const size_t pixels = divide_up(Tiling::kElements, inner);
  for_each_tile(b, Tiling({{around.outer}, {y->output}, {x->output}}, pixels, pixels),
                2 + 0.25 * static_cast<double>(inner), [=](const Frame& frame, const Tile& tile) {
                  interpolate_bilinear(*y, *x, inner, tile, frame.in<float>(0), frame.out<float>());
                });
  return true;
}

[[clang::minsize]] void interpolate_float64(const ResizeTaps& taps, size_t inner, const Tile& tile,
                                            const double* from, double* to) {
  from += tile.plane * taps.input * inner;
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
    for (size_t at = tile.first_column; at < tile.first_column + tile.columns.size; ++at) {
      double sum = 0;
      for (size_t tap = row * taps.per_output; tap < (row + 1) * taps.per_output; ++tap) {
        sum += from[taps.places[tap] * inner + at] * taps.exact_weights[tap];
      }
      to[(tile.plane * taps.output + row) * inner + at] = sum;
    }
  }
}

/// Shrinking goes first, from the outside in, and growing last, from the inside out: intermediates
/// are small, and the pass over the innermost axis, which has no vectors, sees the fewest elements.
[[clang::minsize]] void add_passes(TaskBuilder& b, const TapsByAxis& by_axis, size_t passes) {
  const size_t rank = by_axis.size();
  const size_t element_size = size_of(b.output().dtype);
  Sizes shape = b.shape(0);
  std::optional<size_t> from;
  for (size_t turn = 0; turn < 2 * rank; ++turn) {
    const bool growing = turn >= rank;
    const SharedTaps& taps = by_axis[growing ? 2 * rank - 1 - turn : turn];
    if (!taps || (taps->output > taps->input) != growing) continue;
    const AroundAxis around(shape, taps->axis);
    shape[taps->axis] = taps->output;
    std::optional<size_t> to;
    if (--passes > 0) to = b.reserve_shared(uint64_t{product(shape)} * element_size + 16);
    const Picker picker(around, taps->output, element_size);
    const bool nearest = taps->weights.empty();
    const size_t block = divide_up(2 * Tiling::kElements, taps->per_output);
    for_each_tile(
        b,
        nearest ? picker.tiling()
                : Tiling({{around.outer}, {taps->output}, {around.inner}}, block, block),
        nearest ? Picker::kNanosecondsPerByte : 0.12 * static_cast<double>(taps->per_output),
        [=](const Frame& frame, const Tile& tile) {
          const std::byte* const source = from ? frame.shared_at(*from) : frame.in(0);
          std::byte* const target = to ? frame.shared_at(*to) : frame.out();
          if (nearest) return picker.copy(tile, &taps->places[tile.first_row], source, target);
          if (element_size == sizeof(double)) {
            return interpolate_float64(*taps, around.inner, tile,
                                       reinterpret_cast<const double*>(source),
                                       reinterpret_cast<double*>(target));
          }
          interpolate_axis(*taps, around.inner, tile, reinterpret_cast<const float*>(source),
                           reinterpret_cast<float*>(target));
        });
    from = to;
  }
}

/// Overwrites the outputs of one axis that lie outside the input.
[[clang::minsize]] void add_extrapolation(TaskBuilder& b, const ResizeTaps& taps) {
  if (taps.end_inside - taps.first_inside == taps.output) return;
  Copy fill = copy_between(b, b.output_shape(), b.shape(0));
  fill.source = Copy::kValue;
  const double value = b.attrs<op::Resize>().extrapolation;
  write_elements(b.output().dtype, reinterpret_cast<std::byte*>(&fill.value), 0,
                 std::span(&value, 1));
  for (LoopAxis& axis : fill.axes) axis.strides[1] = 0;
  LoopAxis& along = fill.axes[taps.axis];
  Copies copies(b);
  along.size = taps.first_inside;
  copies.add(fill);
  along.size = taps.output - taps.end_inside;
  fill.to = static_cast<ptrdiff_t>(taps.end_inside) * along.strides[0];
  copies.add(fill);
  copies.finish();
}

}  // namespace

[[clang::minsize]] void prepare_resize(TaskBuilder& b) {
  b.task.kernel = "resize";
  const Sizes shape = b.shape(0);
  TapsByAxis by_axis(shape.size());
  size_t resized = 0;
  size_t first = shape.size();
  const auto axes = resize_axes(b);
  for (const ResizeAxis& along : *axes) {
    if (along.scale == 1 && along.region_start == 0 && along.region_end == 1) continue;
    by_axis[along.axis] =
        std::make_shared<ResizeTaps>(b.attrs<op::Resize>(), along, shape[along.axis]);
    first = std::min(first, along.axis);
    ++resized;
  }
  if (add_repetition(b, by_axis)) return;
  if (resized != 2 || !add_bilinear(b, by_axis, first)) add_passes(b, by_axis, resized);
  for (const SharedTaps& taps : by_axis) {
    if (taps) add_extrapolation(b, *taps);
  }
}

}  // namespace siskin::kernels
