#include "base/error.h"
#include "graph/axes.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/indexing/pick.h"
#include "kernels/movement/copies.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {
namespace {

/// The first index, if they are known, valid and count up by one: such a gather is a slice.
[[clang::minsize]] std::optional<int64_t> start_of_run(const Type& indices, int64_t length) {
  const std::optional<Ints> known = indices.ints();
  if (!known || known->empty()) return std::nullopt;
  const int64_t start = known->front() + (known->front() < 0 ? length : 0);
  if (start < 0 || start > length - std::ssize(*known)) return std::nullopt;
  int64_t expected = start;
  for (const int64_t index : *known) {
    if (index + (index < 0 ? length : 0) != expected++) return std::nullopt;
  }
  return start;
}

SISKIN_INLINE uint32_t place_of(int64_t index, int64_t length) {
  if (index < -length || index >= length) {
    run_failed("the index {} is out of range for an axis of {} elements", {index, length});
  }
  return static_cast<uint32_t>(index < 0 ? index + length : index);
}

/// What a loop's iterator does on each trip, where tiling would cost more than the copy.
void add_one_slice(TaskBuilder& b, int64_t length, size_t bytes) {
  b.parallel(1, Picker::kNanosecondsPerByte * static_cast<double>(bytes),
             [=](const Frame& frame, size_t /*begin*/, size_t /*end*/) {
               const size_t place = place_of(*frame.in<int64_t>(1), length);
               simd::copy_bytes(frame.out(), frame.in(0) + place * bytes, bytes);
             });
}

void gather_tile(const Picker& picker, DType dtype, int64_t length, const Frame& frame,
                 const Tile& tile) {
  std::array<int64_t, Picker::kMaxRows> indices;
  std::array<uint32_t, Picker::kMaxRows> places;
  read_block(dtype, frame.in(1), tile.first_row, std::span(indices).first(tile.rows.size));
  for (size_t i = 0; i < tile.rows.size; ++i) places[i] = place_of(indices[i], length);
  picker.copy(tile, places.data(), frame.in(0), frame.out());
}

}  // namespace

[[clang::minsize]] void prepare_gather(TaskBuilder& b) {
  b.task.kernel = "gather";
  Sizes shape = b.shape(0);
  const size_t axis = resolve_axis(b.attrs<op::Gather>().axis, shape.size());
  const auto length = static_cast<int64_t>(shape[axis]);
  if (const auto start = start_of_run(b.input(1), length)) {
    shape[axis] = b.count(1);
    Copy copy = copy_between(b, shape, b.shape(0));
    copy.from = static_cast<ptrdiff_t>(*start) * copy.axes[axis].strides[1];
    return copy_or_view(b, std::move(copy));
  }
  constexpr size_t kMostSliceBytes = 16384;
  const size_t bytes = b.output_count() * size_of(b.output().dtype);
  if (axis == 0 && b.count(1) == 1 && b.input(1).dtype == DType::Int64 && bytes <= kMostSliceBytes)
    return add_one_slice(b, length, bytes);
  const Picker picker({shape, axis}, b.count(1), size_of(b.output().dtype));
  for_each_tile(b, picker.tiling(), Picker::kNanosecondsPerByte,
                [picker, length, dtype = b.input(1).dtype](const Frame& frame, const Tile& tile) {
                  gather_tile(picker, dtype, length, frame, tile);
                });
}

}  // namespace siskin::kernels
