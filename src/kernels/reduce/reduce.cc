#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <cmath>

#include "graph/shapes/geometry.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/reduce/fold.h"
#include "kernels/registry.h"
#include "kernels/simd.h"
#include "kernels/tiles.h"

namespace siskin {
namespace {

/// Shortens one axis by combining each `chunk` of its elements into one. A long axis takes several
/// passes, which spreads it over threads and keeps the error of a sum near that of a pairwise one.
struct Pass {
  ReduceKind kind;
  DType dtype;
  AroundAxis around;
  size_t chunk;
  size_t chunks;
  /// Between passes, elements are in shared memory as this type.
  DType working;
  std::optional<size_t> from;
  std::optional<size_t> to;
  size_t divisor = 1;

  [[nodiscard]] const std::byte* source(const Frame& frame) const {
    return from ? frame.shared_at(*from) : frame.in(0);
  }
  [[nodiscard]] std::byte* target(const Frame& frame) const {
    return to ? frame.shared_at(*to) : frame.out();
  }
  /// A row of the loop is one chunk of one outer index.
  [[nodiscard]] size_t taps(size_t row) const {
    return std::min(chunk, around.length - row % chunks * chunk);
  }
  [[nodiscard]] size_t start(size_t row) const {
    return (row / chunks * around.length + row % chunks * chunk) * around.inner;
  }
};

void reduce_floats(const Pass& pass, const Frame& frame, const Tile& tile) {
  const size_t inner = pass.around.inner;
  const auto* const from = reinterpret_cast<const float*>(pass.source(frame)) + tile.first_column;
  auto* const to = reinterpret_cast<float*>(pass.target(frame)) + tile.first_column;
  const size_t groups = pass.chunks == 1 ? tile.rows.size : 1;
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; row += groups) {
    fold(pass.kind,
         {from + pass.start(row), to + row * inner, tile.columns.size, pass.taps(row), inner,
          groups, pass.around.length * inner, inner, static_cast<float>(pass.divisor)});
  }
}

template <class T>
T identity_of(ReduceKind kind, DType dtype) {
  if (kind != ReduceKind::Min && kind != ReduceKind::Max)
    return kind == ReduceKind::Product ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return kind == ReduceKind::Min ? highest_integer(dtype) : lowest_integer(dtype);
  } else {
    return kind == ReduceKind::Min ? INFINITY : -INFINITY;
  }
}

template <class T>
[[clang::minsize]] void reduce_any(const Pass& pass, const Frame& frame, const Tile& tile) {
  using enum BinaryKind;
  const BinaryKind combine = std::array{Add, Add, Min, Max, Mul}[static_cast<size_t>(pass.kind)];
  const DType from = pass.from ? pass.working : pass.dtype;
  const size_t inner = pass.around.inner;
  std::array<T, kGenericBlock> results;
  std::array<T, kGenericBlock> next;
  const std::span<T> result(results.data(), tile.columns.size);
  const auto read = [&](size_t first, T* into, size_t count) {
    read_block(from, pass.source(frame), first, std::span(into, count));
  };
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
    const size_t first = pass.start(row) + tile.first_column;
    size_t taps = pass.taps(row);
    if (taps == 0) {
      std::ranges::fill(result, identity_of<T>(pass.kind, pass.dtype));
    } else if (inner == 1) {
      for (read(first, results.data(), taps); taps > 1; taps -= taps / 2) {
        combine_blocks(combine, pass.dtype, std::span(results.data(), taps / 2),
                       &results[taps - taps / 2]);
      }
    } else {
      read(first, results.data(), result.size());
      for (size_t tap = 1; tap < taps; ++tap) {
        read(first + tap * inner, next.data(), result.size());
        combine_blocks(combine, pass.dtype, result, next.data());
      }
    }
    if (pass.divisor != 1) {
      std::fill_n(next.data(), result.size(), static_cast<T>(pass.divisor));
      combine_blocks(Div, pass.dtype, result, next.data());
    }
    write_block(pass.to ? pass.working : pass.dtype, pass.target(frame),
                row * inner + tile.first_column, result);
  }
}

/// Sums over the last axis of int64, as of a mask. They wrap.
SISKIN_KERNEL void sum_integer_rows(const Pass& pass, const Frame& frame, const Tile& tile) {
  const auto* from =
      reinterpret_cast<const uint64_t*>(pass.source(frame)) + pass.start(tile.first_row);
  auto* const to = reinterpret_cast<uint64_t*>(pass.target(frame));
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
    const size_t taps = pass.taps(row);
    uint64_t sum = 0;
    SISKIN_VECTORIZE
    for (size_t i = 0; i < taps; ++i) sum += from[i];
    to[row] = sum;
    from += taps;
  }
}

}  // namespace

[[clang::minsize]] void add_reduction(TaskBuilder& b, ReduceKind kind,
                                      const std::vector<bool>& reduced) {
  const size_t results = b.output_count();
  if (b.count(0) == results) {
    b.task.view_offset = 0;
    return;
  }
  b.task.flops = static_cast<double>(b.count(0));
  // Kept and reduced groups of axes in turn, so the reduced ones have odd indices.
  Sizes groups(1, 1);
  const Sizes shape = b.shape(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (reduced[axis] != (groups.size() % 2 == 0)) groups.push_back(1);
    groups.back() *= shape[axis];
  }
  if (b.count(0) == 0) groups = {1, 0, results};

  const DType dtype = b.input(0).dtype;
  const bool vectors = dtype == DType::Float32 && kind != ReduceKind::Product;
  const DType working = vectors ? dtype : is_float(dtype) ? DType::Float64 : DType::Int64;
  std::optional<size_t> from;
  do {
    size_t longest = 1;
    for (size_t i = 3; i < groups.size(); i += 2) {
      if (groups[i] > groups[longest]) longest = i;
    }
    const AroundAxis around(groups, longest);
    const size_t chunk = around.inner > 1 ? 64 : vectors ? 4096 : kGenericBlock;
    groups[longest] = std::max<size_t>(divide_up(around.length, chunk), 1);
    Pass pass{kind, dtype, around, chunk, groups[longest], working, from, {}};
    if (const size_t left = product(groups); left > results) {
      pass.to = b.reserve_shared(uint64_t{left} * size_of(working) + 16);
    } else if (kind == ReduceKind::Mean) {
      pass.divisor = b.count(0) / results;
    }
    const bool sums_rows = dtype == DType::Int64 && kind == ReduceKind::Sum && around.inner == 1;
    const auto reduce = vectors           ? reduce_floats
                        : sums_rows       ? sum_integer_rows
                        : is_float(dtype) ? reduce_any<double>
                                          : reduce_any<int64_t>;
    const size_t taps = std::clamp<size_t>(around.length, 1, chunk);
    for_each_tile(
        b, Tiling({{around.outer * pass.chunks}, {around.inner}}, kGenericBlock, 16384 / taps),
        static_cast<double>(taps) * (vectors           ? 0.1
                                     : is_float(dtype) ? 6
                                                       : 1.5),
        [=](const Frame& frame, const Tile& tile) { reduce(pass, frame, tile); });
    from = pass.to;
  } while (from);
  serialize_if_below_a_byte(b);
}

void kernels::prepare_reduce(TaskBuilder& b) {
  b.task.kernel = "reduce";
  add_reduction(b, b.attrs<op::Reduce>().kind, *reduced_axes(b));
}

}  // namespace siskin
