#include "kernels/gemm/sparse.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise/chain.h"
#include "kernels/movement/copy_tile.h"
#include "kernels/simd.h"

// Vectors run along 32 rows, which are transposed for that: each weight then serves eight sums
// (bench/kernels has the comparison). A packed column is its bias with a count, then that many
// weights with their places. One more column holds a zero for every place, and so comes out as NaN
// in the rows where a skipped product would have been NaN.

namespace siskin::gemm {
namespace {

using namespace simd;

constexpr size_t kTileRows = 32;
constexpr size_t kLineBytes = kTileRows * sizeof(float);

struct Entry {
  float value;
  /// The count, or the offset in bytes of the line that a weight multiplies.
  uint32_t number;
};

float weight_at(const Weights& weights, size_t k, size_t n) {
  return weights.data[k * weights.depth_stride + n * weights.column_stride];
}

size_t count_non_zeros(const Weights& weights) {
  size_t count = 0;
  for (size_t n = 0; n < weights.columns; ++n) {
    for (size_t k = 0; k < weights.depth; ++k) count += weight_at(weights, k, n) != 0 ? 1 : 0;
  }
  return count;
}

const float* line_of(const float* lines, Entry entry) {
  return reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(lines) + entry.number);
}

template <size_t kVectors>
SISKIN_KERNEL void multiply_lines(const Entry* entry, size_t columns, const float* lines,
                                  float* results) {
  for (; columns > 0; --columns, results += kTileRows) {
    F32 sums[kVectors];
#pragma unroll
    for (F32& sum : sums) sum = splat(entry->value);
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

void transpose(const float* from, size_t rows, size_t columns, size_t from_stride, float* to,
               size_t to_stride) {
  const auto bytes = [](size_t floats) { return static_cast<ptrdiff_t>(floats * sizeof(float)); };
  copy_tile(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
            {columns, {bytes(to_stride), bytes(1)}}, {rows, {bytes(1), bytes(from_stride)}},
            sizeof(float));
}

}  // namespace

bool is_sparse(const Weights& weights) {
  // In multiplications: the transposes and the extra column cost about this much for each row.
  const size_t overhead = 4 * (weights.depth + weights.columns);
  const uint64_t all = uint64_t{weights.depth} * weights.columns;
  return weights.depth <= UINT32_MAX / kLineBytes &&
         3 * uint64_t{count_non_zeros(weights) + overhead} < 2 * all;
}

[[clang::minsize]] Buffer pack_sparse(const Weights& weights) {
  const uint64_t entries = uint64_t{count_non_zeros(weights)} + weights.columns + 1 + weights.depth;
  Buffer packed(entries * sizeof(Entry));
  Entry* to = packed.as<Entry>();
  for (size_t n = 0; n <= weights.columns; ++n) {
    const bool is_extra = n == weights.columns;
    Entry& head = *to++;
    head = {weights.bias && !is_extra ? weights.bias[n] : 0, 0};
    for (size_t k = 0; k < weights.depth; ++k) {
      const float weight = is_extra ? 0 : weight_at(weights, k, n);
      if (weight == 0 && !is_extra) continue;
      *to++ = {weight, static_cast<uint32_t>(k * kLineBytes)};
      ++head.number;
    }
  }
  return packed;
}

void add_sparse_product(TaskBuilder& b, size_t rows, size_t columns, size_t depth) {
  const size_t lines_at = b.reserve_local(uint64_t{depth} * kLineBytes);
  const size_t results_at = b.reserve_local((uint64_t{columns} + 1) * kLineBytes);
  const Entry* const entries = b.packed->data.as<Entry>();
  const auto count = static_cast<double>(b.packed->data.size() / sizeof(Entry));
  b.task.kernel = "sparse gemm";
  b.task.flops = 2.0 * static_cast<double>(b.output_count()) * static_cast<double>(depth);
  b.parallel(divide_up(rows, kTileRows),
             nanoseconds(kTileRows * (count + 4 * static_cast<double>(depth + columns))),
             [=, epilogue = b.epilogue](const Frame& frame, size_t begin, size_t end) {
               float* const lines = frame.local_at<float>(lines_at);
               float* const results = frame.local_at<float>(results_at);
               for (size_t first = begin * kTileRows; begin < end; ++begin, first += kTileRows) {
                 const size_t height = std::min(kTileRows, rows - first);
                 const size_t vectors = height > 16 ? 8 : height > 4 ? 4 : 1;
                 // Stale memory may hold denormals, which some processors multiply slowly.
                 if (height < vectors * kLanes) std::fill_n(lines, depth * kTileRows, 0.0f);
                 transpose(frame.in<float>(0) + first * depth, height, depth, depth, lines,
                           kTileRows);
                 (vectors == 8   ? multiply_lines<8>
                  : vectors == 4 ? multiply_lines<4>
                                 : multiply_lines<1>)(entries, columns + 1, lines, results);
                 for (size_t row = 0; row < height; ++row) {
                   if (results[columns * kTileRows + row] != 0)
                     spoil_row(entries, columns, depth, lines + row, results + row);
                 }
                 transpose(results, columns, height, kTileRows,
                           frame.out<float>() + first * columns, columns);
                 if (epilogue) epilogue->apply(frame, first * columns, height * columns);
               }
             });
}

}  // namespace siskin::gemm
