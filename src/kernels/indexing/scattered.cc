#include <algorithm>
#include <utility>

#include "graph/ops/indexing.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/indexing/places.h"
#include "kernels/movement/whole_copy.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {
namespace {

using Selected = std::span<const uint32_t>;

template <bool kScatter>
SISKIN_KERNEL void move_slices(const Places& places, const Frame& frame, Selected selected,
                               size_t first) {
  const size_t unit = size_of(places.dtype);
  const size_t size = places.slice * unit;
  const std::byte* const from = frame.in(kScatter ? 2 : 0);
  std::byte* const to = frame.out();
  size_t next = first * size;
  if (unit == 4 && size == 4 && !kScatter) {
    std::byte* out = to + next;
#pragma unroll 4
    for (const uint32_t place : selected)
      std::memcpy(std::exchange(out, out + 4), from + place * 4, 4);
    return;
  }
  for (const uint32_t place : selected) {
    simd::copy_bytes(to + (kScatter ? place * unit : next), from + (kScatter ? next : place * unit),
                     size);
    next += size;
  }
}

template <BinaryKind kKind>
SISKIN_KERNEL void combine_floats(const Places& places, const Frame& frame, Selected selected,
                                  size_t first) {
  const size_t slice = places.slice;
  const float* update = frame.in<float>(2) + first * slice;
  for (const uint32_t place : selected) {
    float* const to = frame.out<float>() + place;
    for (size_t i = 0; i < slice; i += simd::kLanes) {
      const simd::F32 a = simd::load(to + i);
      const simd::F32 b = simd::load(update + i);
      simd::store_up_to(to + i,
                        kKind == BinaryKind::Add   ? a + b
                        : kKind == BinaryKind::Mul ? a * b
                        : kKind == BinaryKind::Max ? simd::max(a, b)
                                                   : simd::min(a, b),
                        slice - i);
    }
    update += slice;
  }
}

template <class Wide>
[[clang::minsize]] void combine_generic(BinaryKind kind, const Places& places, const Frame& frame,
                                        Selected selected, size_t first) {
  std::array<Wide, kGenericBlock> present;
  std::array<Wide, kGenericBlock> updates;
  for (const uint32_t place : selected) {
    for (size_t i = 0; i < places.slice; i += kGenericBlock) {
      const std::span block(present.data(), std::min(kGenericBlock, places.slice - i));
      read_block(places.dtype, frame.out(), place + i, block);
      read_block(places.dtype, frame.in(2), first * places.slice + i,
                 std::span(updates.data(), block.size()));
      combine_blocks(kind, places.dtype, block, updates.data());
      write_block(places.dtype, frame.out(), place + i, block);
    }
    ++first;
  }
}

template <BinaryKind kKind>
void combine(const Places& places, const Frame& frame, Selected selected, size_t first) {
  if (places.dtype == DType::Float32) return combine_floats<kKind>(places, frame, selected, first);
  (is_float(places.dtype) ? combine_generic<double>
                          : combine_generic<int64_t>)(kKind, places, frame, selected, first);
}

[[clang::minsize]] void scatter(TaskBuilder& b, const Places& places, ScatterKind kind) {
  using enum BinaryKind;
  constexpr std::array<Places::Body, 5> kBodies{move_slices<true>, combine<Add>, combine<Mul>,
                                                combine<Max>, combine<Min>};
  b.task.kernel = "scatter";
  // An operand of the same size could be the data itself.
  if (b.count(1) != b.count(0) && b.count(2) != b.count(0)) b.task.in_place = 1;
  copy_unless_in_place(b);
  places.add_phase(b, true, kBodies[static_cast<size_t>(kind)]);
}

}  // namespace

[[clang::minsize]] void prepare_gather_nd(TaskBuilder& b) {
  b.task.kernel = "gather_nd";
  Places::of_tuples(b, b.attrs<op::GatherND>().batch_axes).add_phase(b, false, move_slices<false>);
}

[[clang::minsize]] void prepare_gather_elements(TaskBuilder& b) {
  b.task.kernel = "gather_elements";
  Places::of_elements(b, b.attrs<op::GatherElements>().axis)
      .add_phase(b, false, move_slices<false>);
}

[[clang::minsize]] void prepare_scatter_nd(TaskBuilder& b) {
  scatter(b, Places::of_tuples(b, 0), b.attrs<op::ScatterND>().kind);
}

[[clang::minsize]] void prepare_scatter_elements(TaskBuilder& b) {
  const auto& attrs = b.attrs<op::ScatterElements>();
  scatter(b, Places::of_elements(b, attrs.axis), attrs.kind);
}

}  // namespace siskin::kernels
