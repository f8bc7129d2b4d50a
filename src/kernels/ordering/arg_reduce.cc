#include <algorithm>

#include "graph/axes.h"
#include "graph/ops/ordering.h"
#include "kernels/ordering/keys.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using namespace simd;

constexpr size_t kColumns = 256;

/// The best float32 so far in each lane, as an integer that ascends with it.
struct Leaders {
  I32 keys = I32{} + INT32_MIN;
  I32 places = {};

  /// `bonus` is 1 where a later equal element wins.
  SISKIN_INLINE void offer(F32 x, I32 at, I32 bonus) {
    const auto bits = (I32)(x + 0.0f);
    const I32 ordered = bits ^ ((bits >> 31) & INT32_MAX);
    const auto key = (I32)select(x != x, (F32)(I32{} + 0x7FC0'0000), (F32)ordered);
    places = (I32)select(key + bonus > keys, (F32)at, (F32)places);
    keys = (I32)wasm_i32x4_max((v128_t)keys, (v128_t)key);
  }
};

struct Search {
  AroundAxis lines;
  DType dtype;
  bool largest;
  bool last;

  [[nodiscard]] SISKIN_KERNEL int64_t along_row(const float* row) const {
    const F32 sign = splat(largest ? 1 : -1);
    const I32 bonus = I32{} + (last ? 1 : 0);
    const size_t end = lines.length - kLanes;
    Leaders leaders;
    I32 at{0, 1, 2, 3};
    for (size_t i = 0; i < end; i += kLanes, at += 4) {
      leaders.offer(load(row + i) * sign, at, bonus);
    }
    // The last vector overlaps the one before, but each lane still moves forward.
    leaders.offer(load(row + end) * sign, I32{0, 1, 2, 3} + static_cast<int32_t>(end), bonus);
    int32_t key = INT32_MIN;
    int32_t place = 0;
#pragma unroll
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const bool wins = leaders.keys[lane] > key ||
                        (leaders.keys[lane] == key && (leaders.places[lane] > place) == last);
      place = wins ? leaders.places[lane] : place;
      key = wins ? leaders.keys[lane] : key;
    }
    return place;
  }

  SISKIN_KERNEL void down_columns(const float* from, std::span<int64_t> to) const {
    const F32 sign = splat(largest ? 1 : -1);
    const I32 bonus = I32{} + (last ? 1 : 0);
    const size_t vectors = divide_up(to.size(), kLanes);
    std::array<Leaders, kColumns / kLanes> leaders;
    for (size_t row = 0; row < lines.length; ++row) {
      const I32 at = I32{} + static_cast<int32_t>(row);
      for (size_t i = 0; i < vectors; ++i) {
        leaders[i].offer(load(from + row * lines.inner + i * kLanes) * sign, at, bonus);
      }
    }
    for (size_t i = 0; i < to.size(); ++i) to[i] = leaders[i / kLanes].places[i % kLanes];
  }

  [[nodiscard]] SISKIN_KERNEL int64_t generic(const std::byte* data, size_t first) const {
    // The lowest key wins. Where NaN has the highest, adding 1 wraps it around.
    const uint64_t turn = !largest && is_float(dtype) ? 1 : 0;
    std::array<uint64_t, kColumns> keys;
    uint64_t best = UINT64_MAX;
    size_t place = 0;
    for (size_t block = 0; block < lines.length; block += kColumns) {
      const size_t size = std::min(kColumns, lines.length - block);
      read_keys(dtype, data, first + block * lines.inner, lines.inner, largest,
                {keys.data(), size});
      for (size_t i = 0; i < size; ++i) {
        const uint64_t key = keys[i] + turn;
        if (key > best || (key == best && !last)) continue;
        best = key;
        place = block + i;
      }
    }
    return static_cast<int64_t>(place);
  }

  void operator()(const Frame& frame, const Tile& tile) const {
    for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
      const size_t first = row * lines.length * lines.inner + tile.first_column;
      int64_t* const to = frame.out<int64_t>() + row * lines.inner + tile.first_column;
      if (dtype == DType::Float32 && lines.inner > 1) {
        down_columns(frame.in<float>(0) + first, {to, tile.columns.size});
      } else if (dtype == DType::Float32 && lines.length >= kLanes) {
        *to = along_row(frame.in<float>(0) + first);
      } else {
        for (size_t i = 0; i < tile.columns.size; ++i) to[i] = generic(frame.in(0), first + i);
      }
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_arg_reduce(TaskBuilder& b) {
  constexpr size_t kTileElements = 16384;
  b.task.kernel = "arg_reduce";
  const auto& attrs = b.attrs<op::ArgReduce>();
  const AroundAxis lines(b.shape(0), resolve_axis(attrs.axis, b.shape(0).size()));
  const DType dtype = b.input(0).dtype;
  const size_t results = kTileElements / lines.length;
  for_each_tile(
      b, Tiling({{lines.outer}, {lines.inner}}, std::clamp<size_t>(results, 16, kColumns), results),
      (dtype == DType::Float32 ? 0.3 : 2) * static_cast<double>(lines.length),
      Search{lines, dtype, attrs.largest, attrs.last});
}

}  // namespace siskin::kernels
