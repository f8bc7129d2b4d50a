#include "kernels/elementwise/tile_row.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

template <class T>
SISKIN_KERNEL void select_tile(const Frame& frame, const Tile& tile) {
  using namespace simd;
  constexpr size_t kStep = 16;
  const size_t columns = tile.columns.size;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    T* const out = frame.out<T>() + tile.start[0] + row * tile.rows.strides[0];
    const TileRow<uint8_t, kStep> condition(frame, tile, 0, row);
    const TileRow<T, kStep> a(frame, tile, 1, row);
    const TileRow<T, kStep> b(frame, tile, 2, row);
    size_t at = 0;
    if constexpr (sizeof(T) == 4) {
      const auto select_four = [&](size_t i, v128_t clear) {
        write(out + at + i,
              select((I32)clear, read<F32>(b.from(at) + i), read<F32>(a.from(at) + i)));
      };
      const auto sixteen_clear = [&] {
        return wasm_i8x16_eq(read<v128_t>(condition.from(at)), v128_t{});
      };
      for (; at + kStep <= columns; at += kStep) {
        const v128_t low = wasm_i16x8_extend_low_i8x16(sixteen_clear());
        const v128_t high = wasm_i16x8_extend_high_i8x16(sixteen_clear());
        select_four(0, wasm_i32x4_extend_low_i16x8(low));
        select_four(4, wasm_i32x4_extend_high_i16x8(low));
        select_four(8, wasm_i32x4_extend_low_i16x8(high));
        select_four(12, wasm_i32x4_extend_high_i16x8(high));
      }
      for (; at + kLanes <= columns; at += kLanes)
        select_four(0, (v128_t)(widen_bytes(condition.from(at)) == 0));
    }
    for (; at < columns; ++at) {
      // By a mask, because a branch on the condition is mispredicted.
      const T set = *condition.from(at) != 0 ? -1 : 0;
      out[at] = static_cast<T>((*a.from(at) & set) | (*b.from(at) & ~set));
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
