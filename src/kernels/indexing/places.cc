#include "kernels/indexing/places.h"

#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

using U32 = uint32_t __attribute__((vector_size(16)));

/// Adds the offsets of indices to their places, and returns how many it did: it leaves the last
/// few, and stops before one that is out of range.
SISKIN_KERNEL size_t add_by_fours(const int64_t* indices, size_t count, uint32_t length,
                                  uint32_t stride, uint32_t* places) {
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const auto a = simd::read<simd::I32>(indices + i);
    const auto b = simd::read<simd::I32>(indices + i + 2);
    const simd::I32 low = __builtin_shufflevector(a, b, 0, 2, 4, 6);
    const simd::I32 high = __builtin_shufflevector(a, b, 1, 3, 5, 7);
    const U32 at = (U32)low + ((U32)high & length);
    if (!wasm_i32x4_all_true((v128_t)((high == low >> 31) & (at < length)))) break;
    simd::write(places + i, simd::read<U32>(places + i) + at * stride);
  }
  return i;
}

}  // namespace

Places::Places(const TaskBuilder& b) : dtype(b.input(0).dtype), index_dtype_(b.input(1).dtype) {}

[[clang::minsize]] Places Places::of_tuples(const TaskBuilder& b, size_t batch_axes) {
  Places places(b);
  const Sizes shape = b.shape(0);
  const Sizes tuples = b.shape(1);
  const std::vector<ptrdiff_t> strides = strides_of(shape, 1);
  const size_t first_kept = batch_axes + tuples.back();
  places.slice = product(std::span(shape).subspan(first_kept));
  for (size_t axis = batch_axes; axis < first_kept; ++axis) {
    places.indexed_.push_back({shape[axis], {strides[axis]}});
  }
  const size_t each = product(std::span(tuples).first(tuples.size() - 1).subspan(batch_axes));
  places.loop_ = {{product(std::span(shape).first(batch_axes)),
                   {static_cast<ptrdiff_t>(each), batch_axes > 0 ? strides[batch_axes - 1] : 0}},
                  {each, {1, 0}}};
  return places;
}

[[clang::minsize]] Places Places::of_elements(const TaskBuilder& b, int64_t axis) {
  Places places(b);
  const Sizes shape = b.shape(0);
  const Sizes selected = b.shape(1);
  const size_t indexed = resolve_axis(axis, shape.size());
  const std::vector<ptrdiff_t> strides = strides_of(shape, 1);
  const std::vector<ptrdiff_t> order = strides_of(selected, 1);
  places.indexed_.push_back({shape[indexed], {strides[indexed]}});
  for (size_t i = 0; i < shape.size(); ++i) {
    places.loop_.push_back({selected[i], {order[i], i == indexed ? 0 : strides[i]}});
  }
  merge_axes(places.loop_);
  return places;
}

void Places::locate(const Frame& frame, const Tile& tile, uint32_t* places) const {
  const size_t count = tile.rows.size * tile.columns.size;
  const size_t width = indexed_.size();
  const auto step = static_cast<uint32_t>(tile.columns.strides[1]);
  for (size_t row = 0; row < tile.rows.size; ++row) {
    U32 start =
        U32{0, 1, 2, 3} * step + static_cast<uint32_t>(tile.start[1] + row * tile.rows.strides[1]);
    uint32_t* const line = places + row * tile.columns.size;
    for (size_t i = 0; i < tile.columns.size; i += 4, start += 4 * step)
      simd::write(line + i, start);
  }
  std::array<int64_t, kBlock> widened;
  const int64_t* indices = widened.data();
  if (index_dtype_ == DType::Int64) {
    indices = frame.in<int64_t>(1) + tile.start[0] * width;
  } else {
    read_block(index_dtype_, frame.in(1), tile.start[0] * width, {widened.data(), count * width});
  }
  for (const LoopAxis& axis : indexed_) {
    const uint64_t length = axis.size;
    const uint32_t stride = axis.strides[0];
    const int64_t* index = indices++;
    size_t i = width == 1 ? add_by_fours(index, count, axis.size, stride, places) : 0;
    for (index += i; i < count; ++i, index += width) {
      const uint64_t at = *index + (*index < 0 ? length : 0);
      if (at >= length) {
        run_failed("the index {} is out of range for an axis of {} elements", {*index, length});
      }
      places[i] += static_cast<uint32_t>(at) * stride;
    }
  }
}

[[clang::minsize]] void Places::add_phase(TaskBuilder& b, bool in_order, Body body) const {
  constexpr size_t kTileElements = 8192;
  if (std::ranges::any_of(loop_, [](const LoopAxis& axis) { return axis.size == 0; })) return;
  const size_t most = std::clamp<size_t>(kTileElements / std::max<size_t>(slice, 1), 1,
                                         kBlock / std::max<size_t>(indexed_.size(), 1));
  for_each_tile(b, Tiling(loop_, most, most), 3 + 0.3 * static_cast<double>(slice),
                [self = *this, body](const Frame& frame, const Tile& tile) {
                  std::array<uint32_t, kBlock + simd::kLanes> places;
                  self.locate(frame, tile, places.data());
                  body(self, frame, {places.data(), tile.rows.size * tile.columns.size},
                       tile.start[0]);
                });
  b.task.phases.back().serial = in_order;
}

}  // namespace siskin
