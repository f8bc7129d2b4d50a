#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/blocks.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

// com.microsoft's operators on weights that are quantized in blocks.

namespace siskin::onnx {
namespace {

using enum DType;

int64_t size_attribute(const BoundNode& node, const char* name, int64_t least,
                       int64_t absent = -1) {
  const int64_t size = absent < 0 ? node.integer(name) : node.integer(name, absent);
  if (size < least || size > INT32_MAX) invalid_model("{} cannot be {}", {name, size});
  return size;
}

int64_t bits_attribute(const BoundNode& node) {
  const int64_t bits = node.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) node.lacks("other than 2, 4 or 8 bits");
  return bits;
}

Value expect_bytes(Value x) {
  if (x.dtype() != UInt8) invalid_model("expected uint8, but got {}", {to_string(x.type())});
  return x;
}

/// The codes in each byte of the last axis, lowest first, as elements of their own type.
Value split_bytes(Builder& b, Value bytes, DType codes) {
  if (codes == bytes.dtype()) return bytes;
  const Value length = b.dim_of(bytes, -1) * b.integer(static_cast<int64_t>(8 / bits_of(codes)));
  return b.reshape(b.add(op::Bitcast{codes}, {bytes}),
                   b.concat({dims_of(b, bytes, 0, -1), length}, 0));
}

Value unpack_codes(Builder& b, Value bytes, int64_t bits) {
  const DType codes = bits == 2 ? UInt2 : bits == 4 ? UInt4 : UInt8;
  return b.cast(split_bytes(b, expect_bytes(bytes), codes), UInt8);
}

/// The primitive knows the depth only to the block.
Value with_depth(Builder& b, Value x, int64_t depth) {
  if (x.rank() && x.dim(-1).known() && x.dim(-1) != depth)
    invalid_model("K is {}, but the input is {}", {depth, to_string(x.type())});
  return b.reshape(x, b.concat({dims_of(b, x, 0, -1), b.ints({depth})}, 0));
}

Value mat_mul_n_bits(Builder& b, BoundNode& node) {
  if (node.flag("weight_prepacked")) node.lacks("weights packed for a GPU");
  const int64_t depth = size_attribute(node, "K", 1);
  const int64_t columns = size_attribute(node, "N", 1);
  const op::BlockMatMul product{bits_attribute(node), size_attribute(node, "block_size", 16),
                                node.integer("accuracy_level", 0) == 4};
  const int64_t blocks = divide_up(depth, product.block);
  if (node.input(1).type().count() == 0) node.lacks("empty weights");
  const Value x = with_depth(b, node.input(0), depth);
  const Value codes =
      b.reshape(node.input(1), Ints{columns, blocks, product.block * product.bits / 8});
  const Value scales = b.reshape(node.input(2), Ints{columns, blocks});
  Value zero_points = node.optional_input(3);
  if (zero_points && zero_points.dtype() == UInt8) {
    const Value rows =
        b.reshape(zero_points, Ints{columns, divide_up<int64_t>(blocks * product.bits, 8)});
    const Value padded = b.reshape(unpack_codes(b, rows, product.bits), Ints{columns, -1});
    zero_points = b.cast(b.slice(padded, 1, 0, blocks), Float32);
  } else if (zero_points) {
    zero_points = b.reshape(zero_points, Ints{columns, blocks});
  }
  const Value bias = node.optional_input(5);
  const Value groups = node.optional_input(4);
  if (!groups) return b.add(product, {x, codes, scales, zero_points, bias});

  // Each row of the weights names its own block, so they have to be unpacked.
  const auto by_row = [&](Value parameter) {
    return b.gather(parameter, b.slice(groups, 0, 0, depth), 1);
  };
  const Value all = unpack_codes(b, b.reshape(codes, Ints{columns, -1}), product.bits);
  const Value numbers = b.cast(b.slice(all, 1, 0, depth), Float32);
  const Value centered =
      zero_points ? numbers - by_row(zero_points) : numbers - (1 << (product.bits - 1));
  return b.add(op::MatMul{true}, {x, centered * by_row(scales), bias});
}

/// What bitsandbytes' codes stand for: 4-bit floats, and quantiles of the normal distribution.
constexpr float kLevels[2][16] = {
    {0, 1.0f / 192, 2.0f / 3, 1, 1.0f / 3, 0.5f, 1.0f / 6, 0.25f, -0.0f, -1.0f / 192, -2.0f / 3, -1,
     -1.0f / 3, -0.5f, -1.0f / 6, -0.25f},
    {-1, -0.6961928f, -0.52507305f, -0.39491749f, -0.28444138f, -0.18477343f, -0.091050036f, 0,
     0.0795803f, 0.1609302f, 0.2461123f, 0.33791524f, 0.44070983f, 0.562617f, 0.72295684f, 1}};

Value mat_mul_bnb4(Builder& b, BoundNode& node) {
  node.ignore("training_mode");
  const int64_t depth = size_attribute(node, "K", 1);
  const int64_t columns = size_attribute(node, "N", 1);
  const int64_t block = size_attribute(node, "block_size", 16);
  const int64_t kind = node.integer("quant_type");
  if (kind != 0 && kind != 1) invalid_model("quant_type cannot be {}", {kind});
  const Floats levels(std::begin(kLevels[kind]), std::end(kLevels[kind]));
  const bool transposed = node.flag("transB", true);
  // The first code of a byte is its high half.
  const Value stored = expect_bytes(node.input(1));
  const Value bytes = stored * 16 + stored / 16;

  // Blocks run on from one column into the next. Smaller ones, with repeated scales, do not.
  const int64_t part = std::min(block & -block, depth & -depth);
  const bool stays_packed = transposed && part >= 16;
  const int64_t step = stays_packed ? part : 1;
  const Value places = count_to(b, b.ints({columns * depth / step}));
  const Value scales = b.reshape(
      step == block ? node.input(2) : b.gather(node.input(2), places / b.integer(block / step)),
      Ints{columns, -1});
  if (stays_packed) {
    return b.add(op::BlockMatMul{4, part, false, levels},
                 {with_depth(b, node.input(0), depth),
                  b.reshape(bytes, Ints{columns, depth / part, part / 2}), scales});
  }
  const Value codes = b.slice(unpack_codes(b, bytes, 4), 0, 0, columns * depth);
  const Value weights =
      b.gather(float_list(b, levels), b.cast(b.reshape(codes, Ints{columns, depth}), Int32));
  return b.add(op::MatMul{transposed}, {node.input(0), weights * scales});
}

/// Gathers whole bytes where it can, so that the table is never widened.
Value gather_codes(Builder& b, Value table, Value indices, int64_t axis) {
  const DType dtype = table.dtype();
  std::optional<Ints> sizes = table.type().sizes();
  if (bits_of(dtype) != 4 || !sizes || axis + 1 == std::ssize(*sizes) || sizes->back() % 2 != 0)
    return b.gather(table, indices, axis);
  sizes->back() /= 2;
  sizes->push_back(2);
  const Value bytes = b.add(op::Bitcast{UInt8}, {b.reshape(table, *sizes)});
  return split_bytes(b, b.gather(bytes, indices, axis), dtype);
}

Value gather_block_quantized(Builder& b, BoundNode& node) {
  const Value table = node.input(0);
  const Value scales = node.input(2);
  const size_t rank = node.rank(table);
  const auto axis = static_cast<int64_t>(resolve_axis(node.integer("gather_axis", 0), rank));
  const auto cut = static_cast<int64_t>(resolve_axis(node.integer("quantize_axis", 1), rank));
  const int64_t block = size_attribute(node, "block_size", 0, 128);
  const bool is_packed = table.dtype() == UInt8;
  node.ignore("bits");
  const int64_t bits = is_packed ? bits_attribute(node) : 8;
  const auto last = static_cast<int64_t>(rank) - 1;
  if (bits < 8 && axis == last) node.lacks("packed codes along gather_axis");
  if (node.rank(scales) != rank) invalid_model("the scales must have the rank of the data");

  // An index out of range gives zeros.
  const Value given = b.cast(node.input(1), Int64);
  const Value length = b.squeeze(b.dim_of(table, axis), {0});
  const Value wrapped = b.select(b.less(given, b.integer(0)), given + length, given);
  const Value indices = b.max(b.min(wrapped, length - 1), b.integer(0));
  const Value is_inside = b.equal(indices, wrapped);

  Value codes = gather_codes(b, table, indices, axis);
  if (is_packed) codes = unpack_codes(b, codes, bits);
  const auto block_of = [&](Value places) {
    return block == 0 ? places * 0 : places / static_cast<double>(block);
  };
  const int64_t result_cut = cut < axis ? cut : cut - last - 1;
  const auto by_element = [&](Value parameter) {
    if (cut == axis) return b.cast(b.gather(parameter, block_of(indices), axis), Float32);
    const Value rows = b.gather(parameter, parameter.dim(axis) == 1 ? indices * 0 : indices, axis);
    return b.gather(b.cast(rows, Float32), block_of(count_to(b, b.dim_of(codes, result_cut))),
                    result_cut);
  };
  Value y = b.cast(codes, Float32);
  if (const Value zero_points = node.optional_input(3)) {
    const Value unpacked = is_packed ? unpack_codes(b, zero_points, bits) : zero_points;
    y = y -
        by_element(b.add(op::Slice{}, {unpacked, b.ints({0}), b.dim_of(scales, -1), b.ints({-1})}));
  } else if (is_packed) {
    y = y - (1 << (bits - 1));
  }
  const Value keeps = b.unsqueeze(is_inside, count_from(axis - last, 0));
  return b.cast(b.select(keeps, y * by_element(scales), b.scalar(0, Float32)), scales.dtype());
}

constexpr Operator kTable[] = {
    {"GatherBlockQuantized", gather_block_quantized},
    {"MatMulBnb4", mat_mul_bnb4, Operator::Widened},
    {"MatMulNBits", mat_mul_n_bits, Operator::Widened},
};

}  // namespace

constinit const Operators kMicrosoftBlocks = kTable;

}  // namespace siskin::onnx
