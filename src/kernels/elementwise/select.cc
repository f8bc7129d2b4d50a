#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

template <class T>
SISKIN_KERNEL void select_tile(const Frame& frame, const Tile& tile) {
  using namespace simd;
  const size_t columns = tile.columns.size;
  const Offsets steps = tile.columns.strides;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    const auto start = [&](size_t i) { return tile.start[i] + row * tile.rows.strides[i]; };
    T* const out = frame.out<T>() + start(0);
    const uint8_t* const condition = frame.in<uint8_t>(0) + start(1);
    const T* const a = frame.in<T>(1) + start(2);
    const T* const b = frame.in<T>(2) + start(3);
    size_t at = 0;
    if constexpr (sizeof(T) == 4) {
      I32 clear = (I32{} + *condition) == 0;
      I32 x = I32{} + *a;
      I32 y = I32{} + *b;
      for (; at + kLanes <= columns; at += kLanes) {
        if (steps[1] != 0) clear = widen_bytes(condition + at) == 0;
        if (steps[2] != 0) x = read<I32>(a + at);
        if (steps[3] != 0) y = read<I32>(b + at);
        write(out + at, select(clear, (F32)y, (F32)x));
      }
    }
    for (; at < columns; ++at) {
      // By a mask, because a branch on the condition is mispredicted.
      const T set = condition[at * steps[1]] != 0 ? -1 : 0;
      out[at] = static_cast<T>((a[at * steps[2]] & set) | (b[at * steps[3]] & ~set));
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_select(TaskBuilder& b) {
  b.task.kernel = "select";
  const size_t size = size_of(b.output().dtype);
  const auto select = size == 4   ? select_tile<int32_t>
                      : size == 8 ? select_tile<int64_t>
                      : size == 2 ? select_tile<int16_t>
                                  : select_tile<int8_t>;
  for (size_t i = 1; i < 3; ++i) {
    if (b.count(i) == b.output_count()) b.task.in_place |= 1U << i;
  }
  for_each_tile(b, Tiling(broadcast_loop(b)), size == 4 ? 0.25 : 1,
                [=](const Frame& frame, const Tile& tile) { select(frame, tile); });
}

}  // namespace siskin::kernels
