#include "kernels/elementwise/compare.h"

#include <algorithm>
#include <functional>

#include "kernels/elementwise/tile_row.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

using namespace simd;

/// The booleans of one vector.
constexpr size_t kStep = 16;

template <class T, class Test>
SISKIN_INLINE v128_t test_step(const T* a, const T* b, Test test) {
  using Vector = T __attribute__((vector_size(16)));
  const auto one = [&](size_t at) { return (I32)test(read<Vector>(a + at), read<Vector>(b + at)); };
  const auto four = [&](size_t at) {
    if constexpr (sizeof(T) == 4) {
      return (v128_t)one(at);
    } else {
      return (v128_t)__builtin_shufflevector(one(at), one(at + 2), 0, 2, 4, 6);
    }
  };
  return wasm_i8x16_neg(wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(four(0), four(4)),
                                                wasm_i16x8_narrow_i32x4(four(8), four(12))));
}

template <class T, class Test>
SISKIN_KERNEL void compare_tile(const Frame& frame, const Tile& tile) {
  const size_t columns = tile.columns.size;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    bool* const out = frame.out<bool>() + tile.start[0] + row * tile.rows.strides[0];
    const TileRow<T, kStep> a(frame, tile, 0, row);
    const TileRow<T, kStep> b(frame, tile, 1, row);
    if (columns < kStep) {
      for (size_t at = 0; at < columns; ++at) out[at] = Test()(*a.from(at), *b.from(at));
      continue;
    }
    // The last step overlaps the one before it.
    for (size_t next = 0; next < columns; next += kStep) {
      const size_t at = std::min(next, columns - kStep);
      write(out + at, test_step(a.from(at), b.from(at), Test()));
    }
  }
}

template <class T>
TileComparison comparison_of(CompareKind kind) {
  return kind == CompareKind::Equal  ? compare_tile<T, std::equal_to<>>
         : kind == CompareKind::Less ? compare_tile<T, std::less<>>
                                     : compare_tile<T, std::less_equal<>>;
}

}  // namespace

TileComparison comparison_for(CompareKind kind, DType dtype) {
  return dtype == DType::Float32 ? comparison_of<float>(kind)
         : dtype == DType::Int32 ? comparison_of<int32_t>(kind)
         : dtype == DType::Int64 ? comparison_of<int64_t>(kind)
                                 : nullptr;
}

}  // namespace siskin
