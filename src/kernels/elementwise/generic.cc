// Unary, Binary and Compare on every type, with vector code for float32 Compare and for logic.

#include <algorithm>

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

SISKIN_KERNEL void compare_floats(const Operation& operation, const Frame& frame,
                                  const Tile& tile) {
  using namespace simd;
  const I32 if_less = I32{} + (operation.true_if_less() ? 1 : 0);
  const I32 if_equal = I32{} + (operation.true_if_equal() ? 1 : 0);
  const size_t columns = tile.columns.size;
  const bool a_moves = tile.columns.strides[1] != 0;
  const bool b_moves = tile.columns.strides[2] != 0;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    const auto start = [&](size_t i) { return tile.start[i] + row * tile.rows.strides[i]; };
    std::byte* const out = frame.out() + start(0);
    const float* const a = frame.in<float>(0) + start(1);
    const float* const b = frame.in<float>(1) + start(2);
    F32 x = splat(*a);
    F32 y = splat(*b);
    for (size_t at = 0; at < columns; at += kLanes) {
      if (a_moves) x = load(a + at);
      if (b_moves) y = load(b + at);
      auto four = static_cast<uint32_t>(low_bytes(((x < y) & if_less) | ((x == y) & if_equal))[0]);
      if (at + kLanes <= columns) [[likely]] {
        write(out + at, four);
      } else {
        for (size_t i = at; i < columns; ++i, four >>= 8) out[i] = static_cast<std::byte>(four);
      }
    }
  }
}

/// Not, And, Or and Xor, sixteen booleans at a time.
SISKIN_KERNEL void combine_booleans(const Operation& operation, const Frame& frame,
                                    const Tile& tile) {
  using Bytes = int8_t __attribute__((vector_size(16)));
  const bool negates = operation.op == Op::Unary;
  // The result by how many operands are true. Not takes its one operand twice.
  const Bytes truth =
      negates ? Bytes{1}
              : Bytes{0, operation.binary != BinaryKind::And, operation.binary != BinaryKind::Xor};
  const size_t second = negates ? 1 : 2;
  const size_t columns = tile.columns.size;
  const bool a_moves = tile.columns.strides[1] != 0;
  const bool b_moves = tile.columns.strides[second] != 0;
  for (size_t row = 0; row < tile.rows.size; ++row) {
    const auto start = [&](size_t i) { return tile.start[i] + row * tile.rows.strides[i]; };
    std::byte* const out = frame.out() + start(0);
    const int8_t* const a = frame.in<int8_t>(0) + start(1);
    const int8_t* const b = frame.in<int8_t>(second - 1) + start(second);
    Bytes x = Bytes{} + *a;
    Bytes y = Bytes{} + *b;
    for (size_t at = 0; at < columns; at += sizeof(Bytes)) {
      if (a_moves) x = simd::read<Bytes>(a + at);
      if (b_moves) y = simd::read<Bytes>(b + at);
      const v128_t result = wasm_i8x16_swizzle((v128_t)truth, (v128_t)(-(x != 0) - (y != 0)));
      if (at + sizeof(Bytes) <= columns) [[likely]] {
        simd::write(out + at, result);
      } else {
        const v128_t last = result;
        simd::copy_bytes(out + at, &last, (columns - at) % sizeof(Bytes));
      }
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_generic_elementwise(TaskBuilder& b) {
  Operation operation{b.op(), b.input(0).dtype};
  if (b.op() == Op::Unary) operation.unary = b.attrs<op::Unary>();
  if (b.op() == Op::Binary) operation.binary = b.attrs<op::Binary>().kind;
  if (b.op() == Op::Compare) operation.compare = b.attrs<op::Compare>().kind;
  const bool floats = is_float(operation.dtype);
  const bool compares = b.op() == Op::Compare && operation.dtype == DType::Float32;
  const bool logical =
      operation.dtype == DType::Bool &&
      (operation.unary.kind == UnaryKind::Not ||
       (operation.binary >= BinaryKind::And && operation.binary <= BinaryKind::Xor));
  const bool vectors = compares || logical;
  const auto compute = compares  ? compare_floats
                       : logical ? combine_booleans
                       : floats  ? compute_tile<double>
                                 : compute_tile<int64_t>;
  const size_t block = vectors ? Tiling::kElements : kGenericBlock;
  b.task.kernel = compares ? "compare" : logical ? "logic" : "generic elementwise";
  b.task.flops = static_cast<double>(b.output_count());
  for_each_tile(b, Tiling(broadcast_loop(b), block, block),
                vectors  ? 0.2
                : floats ? 12
                         : 1.5,
                [=](const Frame& frame, const Tile& tile) { compute(operation, frame, tile); });
  serialize_if_below_a_byte(b);
}

}  // namespace siskin::kernels
