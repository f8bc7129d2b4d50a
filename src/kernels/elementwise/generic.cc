// Unary, Binary and Compare on every type, with vector code for logic.

#include <algorithm>

#include "kernels/elementwise/compare.h"
#include "kernels/elementwise/tile_row.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

struct Operation {
  Op op;
  DType dtype;
  op::Unary unary = {};
  BinaryKind binary = {};
  CompareKind compare = {};

  [[nodiscard]] bool true_if_less() const { return compare != CompareKind::Equal; }
  [[nodiscard]] bool true_if_equal() const { return compare != CompareKind::Less; }
};

/// Reads a tile of an operand into a dense block.
template <class T>
[[gnu::noinline]] void read_tile(DType dtype, const Frame& frame, const Tile& tile, size_t operand,
                                 T* into) {
  const size_t columns = tile.columns.size;
  const bool repeats = tile.columns.strides[operand + 1] == 0;
  size_t first = tile.start[operand + 1];
  for (size_t row = 0; row < tile.rows.size; ++row, into += columns) {
    read_block(dtype, frame.in(operand), first, std::span(into, repeats ? 1 : columns));
    if (repeats) {
      const T value = *into;
      SISKIN_VECTORIZE
      for (size_t i = 0; i < columns; ++i) into[i] = value;
    }
    first += tile.rows.strides[operand + 1];
  }
}

/// Binary on whole rows of int64 or float64, which need no widening and so no block in between.
template <class T>
void combine_tile(const Operation& operation, const Frame& frame, const Tile& tile) {
  for (size_t row = 0; row < tile.rows.size; ++row) {
    const auto start = [&](size_t i) { return tile.start[i] + row * tile.rows.strides[i]; };
    const std::span<T> out(frame.out<T>() + start(0), tile.columns.size);
    const T* const a = frame.in<T>(0) + start(1);
    if (a != out.data()) simd::copy_bytes(out.data(), a, out.size_bytes());
    combine_blocks(operation.binary, operation.dtype, out, frame.in<T>(1) + start(2));
  }
}

template <class T>
void compute_tile(const Operation& operation, const Frame& frame, const Tile& tile) {
  std::array<T, kGenericBlock> left;
  std::array<T, kGenericBlock> right;
  // A tile has whole rows or a part of one, so its results are contiguous.
  const std::span<T> a(left.data(), tile.rows.size * tile.columns.size);
  const DType dtype = operation.dtype;
  read_tile(dtype, frame, tile, 0, left.data());
  if (operation.op == Op::Unary) {
    transform_block(operation.unary, dtype, a);
  } else {
    read_tile(dtype, frame, tile, 1, right.data());
  }
  if (operation.op == Op::Binary) combine_blocks(operation.binary, dtype, a, right.data());
  if (operation.op != Op::Compare) return write_block(dtype, frame.out(), tile.start[0], a);

  if constexpr (std::is_integral_v<T>) {
    // With the top bit flipped, unsigned numbers order as signed ones do.
    for (size_t i = 0; dtype == DType::UInt64 && i < a.size(); ++i) {
      left[i] ^= INT64_MIN;
      right[i] ^= INT64_MIN;
    }
  }
  using Pair = T __attribute__((vector_size(16)));
  using simd::I32;
  const I32 if_less = I32{} + (operation.true_if_less() ? 1 : 0);
  const I32 if_equal = I32{} + (operation.true_if_equal() ? 1 : 0);
  const auto compare_pair = [&](size_t at) {
    const auto x = simd::read<Pair>(&left[at]);
    const auto y = simd::read<Pair>(&right[at]);
    return ((I32)(x < y) & if_less) | ((I32)(x == y) & if_equal);
  };
  std::array<bool, kGenericBlock> flags;
  for (size_t at = 0; at < a.size(); at += 4) {
    const I32 four = __builtin_shufflevector(compare_pair(at), compare_pair(at + 2), 0, 2, 4, 6);
    simd::write(&flags[at], simd::low_bytes(four)[0]);
  }
  simd::copy_bytes(frame.out() + tile.start[0], flags.data(), a.size());
}

/// Not, And, Or and Xor, sixteen booleans at a time.
SISKIN_KERNEL void combine_booleans(const Operation& operation, const Frame& frame,
                                    const Tile& tile) {
  using Bytes = int8_t __attribute__((vector_size(16)));
  const bool negates = operation.op == Op::Unary;
  // Each asks whether so many operands are false, or Or whether not. Not takes its operand twice.
  const bool is_or = !negates && operation.binary == BinaryKind::Or;
  const int8_t count = negates || is_or ? 2 : operation.binary == BinaryKind::Xor ? 1 : 0;
  const Bytes wanted = Bytes{} - count;
  const Bytes otherwise = Bytes{} + static_cast<int8_t>(is_or);
  constexpr size_t kStep = 4 * sizeof(Bytes);
  const size_t columns = tile.columns.size;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    std::byte* const out = frame.out() + tile.start[0] + row * tile.rows.strides[0];
    const TileRow<int8_t, kStep> a(frame, tile, 0, row);
    const TileRow<int8_t, kStep> b(frame, tile, negates ? 0 : 1, row);
    size_t at = 0;
    const auto combine = [&](size_t i) {
      const Bytes falses =
          (simd::read<Bytes>(a.from(at) + i) == 0) + (simd::read<Bytes>(b.from(at) + i) == 0);
      return -(falses == wanted) ^ otherwise;
    };
    for (; at + kStep <= columns; at += kStep) {
#pragma unroll
      for (size_t i = 0; i < kStep; i += sizeof(Bytes)) simd::write(out + at + i, combine(i));
    }
    for (; at < columns; at += sizeof(Bytes)) {
      const Bytes last = combine(0);
      simd::copy_bytes(out + at, &last, std::min(columns - at, sizeof(Bytes)));
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_generic_elementwise(TaskBuilder& b) {
  Operation operation{b.op(), b.input(0).dtype};
  if (b.op() == Op::Unary) operation.unary = b.attrs<op::Unary>();
  if (b.op() == Op::Binary) operation.binary = b.attrs<op::Binary>().kind;
  if (b.op() == Op::Compare) operation.compare = b.attrs<op::Compare>().kind;
  const DType dtype = operation.dtype;
  b.task.flops = static_cast<double>(b.output_count());
  const LoopAxes loop = broadcast_loop(b);
  if (const TileComparison compare =
          b.op() == Op::Compare ? comparison_for(operation.compare, dtype) : nullptr) {
    b.task.kernel = "compare";
    return for_each_tile(b, Tiling(loop), 0.2,
                         [=](const Frame& frame, const Tile& tile) { compare(frame, tile); });
  }
  const bool floats = is_float(dtype);
  const bool logical =
      dtype == DType::Bool &&
      (operation.unary.kind == UnaryKind::Not ||
       (operation.binary >= BinaryKind::And && operation.binary <= BinaryKind::Xor));
  const bool direct = b.op() == Op::Binary && (dtype == DType::Int64 || dtype == DType::Float64) &&
                      !loop.empty() && loop.back().strides == Offsets{1, 1, 1};
  const auto compute = logical  ? combine_booleans
                       : direct ? (floats ? combine_tile<double> : combine_tile<int64_t>)
                       : floats ? compute_tile<double>
                                : compute_tile<int64_t>;
  const size_t block = logical || direct ? Tiling::kElements : kGenericBlock;
  b.task.kernel = logical ? "logic" : "generic elementwise";
  if ((logical || direct) && b.count(0) == b.output_count()) b.task.in_place = 1;
  for_each_tile(b, Tiling(loop, block, block),
                logical  ? 0.05
                : floats ? 12
                         : 1.5,
                [=](const Frame& frame, const Tile& tile) { compute(operation, frame, tile); });
  serialize_if_below_a_byte(b);
}

}  // namespace siskin::kernels
