#include "kernels/gemm/sparse.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise/chain.h"
#include "kernels/movement/copy_tile.h"
#include "kernels/simd.h"

// Vectors run along 32 rows, which are transposed for that: each weight then serves eight sums
// (bench/kernels has the comparison). The depth is cut into blocks. In each, a packed column is its
// bias with a count, then that many weights with their places. One more column holds a zero for
// every place, and so comes out as NaN in the rows where a skipped product would have been NaN.

namespace siskin::gemm {
namespace {

using namespace simd;

constexpr size_t kTileRows = 32;
constexpr size_t kLineBytes = kTileRows * sizeof(float);
/// The transposed rows of a block stay in the first-level cache.
constexpr size_t kBlockDepth = 192;

struct Entry {
  float value;
  /// The count, or the offset in bytes of the line that a weight multiplies.
  uint32_t number;
};

/// Stops counting once there are `enough`.
size_t count_non_zeros(const Weights& weights, uint64_t enough = UINT64_MAX) {
  size_t count = 0;
  for (size_t n = 0; n < weights.columns && count < enough; ++n) {
    const float* const column = weights.data + n * weights.column_stride;
    SISKIN_VECTORIZE
    for (size_t k = 0; k < weights.depth; ++k) count += column[k] != 0 ? 1 : 0;
  }
  return count;
}

const float* line_of(const float* lines, Entry entry) {
  return reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(lines) + entry.number);
}

/// Returns the next block's entries.
template <size_t kVectors>
SISKIN_KERNEL const Entry* multiply_lines(const Entry* entry, size_t columns, const float* lines,
                                          float* results, bool is_first) {
  for (; columns > 0; --columns, results += kTileRows) {
    F32 sums[kVectors];
    if (is_first) {
#pragma unroll
      for (F32& sum : sums) sum = splat(entry->value);
    } else {
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) sums[i] = load(results + i * kLanes);
    }
    const Entry* const end = entry + 1 + entry->number;
    for (++entry; entry != end; ++entry) {
      const F32 weight = splat(entry->value);
      const float* const line = line_of(lines, *entry);
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i)
        sums[i] = in_order(multiply_add(load(line + i * kLanes), weight, sums[i]));
    }
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) store(results + i * kLanes, sums[i]);
  }
  return entry;
}

/// Zero times infinity or NaN is NaN: spoils each result of a row whose weights skip such an input.
[[clang::minsize]] void spoil_row(const Entry* entry, size_t columns, size_t depth,
                                  const float* lines, float* results) {
  size_t in_row = 0;
  for (size_t k = 0; k < depth; ++k) in_row += std::isfinite(lines[k * kTileRows]) ? 0 : 1;
  for (size_t n = 0; n < columns; ++n, entry += 1 + entry->number) {
    size_t met = 0;
    for (size_t i = 1; i <= entry->number; ++i)
      met += std::isfinite(*line_of(lines, entry[i])) ? 0 : 1;
    if (met < in_row) results[n * kTileRows] = NAN;
  }
}

/// Between `height` rows that are `stride` apart and the lines of their first `count` columns.
template <bool kToLines>
SISKIN_KERNEL void transpose(const float* from, float* to, size_t height, size_t count,
                             size_t stride) {
  if (height % kLanes != 0 || count < kLanes) {
    const auto along = [](size_t size, size_t in_rows, size_t in_lines) -> LoopAxis {
      const auto bytes = [](size_t n) { return static_cast<ptrdiff_t>(n * sizeof(float)); };
      return {size, {bytes(kToLines ? in_lines : in_rows), bytes(kToLines ? in_rows : in_lines)}};
    };
    const LoopAxis rows = along(height, stride, 1);
    const LoopAxis columns = along(count, 1, kTileRows);
    return copy_tile(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
                     kToLines ? columns : rows, kToLines ? rows : columns, sizeof(float));
  }
  for (size_t row = 0; row < height; row += kLanes) {
    for (size_t next = 0; next < count; next += kLanes) {
      const size_t column = std::min(next, count - kLanes);
      const size_t in_rows = row * stride + column;
      const size_t in_lines = column * kTileRows + row;
      if constexpr (kToLines) {
        transpose_4x4(from + in_rows, stride, to + in_lines, kTileRows);
      } else {
        transpose_4x4(from + in_lines, kTileRows, to + in_rows, stride);
      }
    }
  }
}

void multiply_tile(const float* a, size_t height, size_t columns, size_t depth,
                   const Entry* entries, float* lines, float* results) {
  const size_t vectors = height > 16 ? 8 : height > 4 ? 4 : 1;
  const auto multiply = vectors == 8   ? multiply_lines<8>
                        : vectors == 4 ? multiply_lines<4>
                                       : multiply_lines<1>;
  // Stale memory may hold denormals, which some processors multiply slowly.
  if (height < vectors * kLanes) std::fill_n(lines, std::min(depth, kBlockDepth) * kTileRows, 0.0f);
  for (size_t first = 0; first < depth; first += kBlockDepth) {
    const size_t count = std::min(kBlockDepth, depth - first);
    transpose<true>(a + first, lines, height, count, depth);
    const Entry* const next = multiply(entries, columns + 1, lines, results, first == 0);
    for (size_t row = 0; row < height; ++row) {
      if (results[columns * kTileRows + row] != 0)
        spoil_row(entries, columns, count, lines + row, results + row);
    }
    entries = next;
  }
}

}  // namespace

bool is_sparse(const Weights& weights) {
  // In multiplications: the transposes and the extra column cost about this much for each row.
  const size_t overhead = 4 * (weights.depth + weights.columns);
  const uint64_t all = uint64_t{weights.depth} * weights.columns;
  return 3 * uint64_t{count_non_zeros(weights, 2 * all / 3) + overhead} < 2 * all;
}

[[clang::minsize]] Buffer pack_sparse(const Weights& weights) {
  const uint64_t heads = uint64_t{divide_up(weights.depth, kBlockDepth)} * (weights.columns + 1);
  Buffer packed((heads + count_non_zeros(weights) + weights.depth) * sizeof(Entry));
  Entry* to = packed.as<Entry>();
  for (size_t first = 0; first < weights.depth; first += kBlockDepth) {
    for (size_t n = 0; n <= weights.columns; ++n) {
      const bool is_extra = n == weights.columns;
      Entry& head = *to++;
      head = {weights.bias && !is_extra ? weights.bias[n] : 0, 0};
      for (size_t k = 0; k < std::min(kBlockDepth, weights.depth - first); ++k) {
        const float weight = is_extra ? 0 : weights.data[n * weights.column_stride + first + k];
        if (weight == 0 && !is_extra) continue;
        *to++ = {weight, static_cast<uint32_t>(k * kLineBytes)};
        ++head.number;
      }
    }
  }
  return packed;
}

void add_sparse_product(TaskBuilder& b, size_t rows, size_t columns, size_t depth) {
  const size_t lines_at = b.reserve_local(kBlockDepth * kLineBytes);
  const size_t results_at = b.reserve_local((uint64_t{columns} + 1) * kLineBytes);
  const Entry* const entries = b.packed->data.as<Entry>();
  const auto count = static_cast<double>(b.packed->data.size()) / sizeof(Entry);
  b.task.kernel = "sparse gemm";
  b.task.flops = 2.0 * static_cast<double>(b.output_count()) * static_cast<double>(depth);
  b.parallel(divide_up(rows, kTileRows),
             nanoseconds(kTileRows * (count + 4 * static_cast<double>(depth + columns))),
             [=, epilogue = b.epilogue](const Frame& frame, size_t begin, size_t end) {
               float* const lines = frame.local_at<float>(lines_at);
               float* const results = frame.local_at<float>(results_at);
               for (size_t first = begin * kTileRows; begin < end; ++begin, first += kTileRows) {
                 const size_t height = std::min(kTileRows, rows - first);
                 multiply_tile(frame.in<float>(0) + first * depth, height, columns, depth, entries,
                               lines, results);
                 transpose<false>(results, frame.out<float>() + first * columns, height, columns,
                                  columns);
                 if (epilogue) epilogue->apply(frame, first * columns, height * columns);
               }
             });
}

}  // namespace siskin::gemm
