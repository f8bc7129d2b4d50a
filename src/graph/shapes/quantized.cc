#include "graph/ops/quantized.h"

#include <array>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

void expect_dtype(const Type& type, DType dtype, const char* what) {
  if (type.dtype != dtype)
    invalid_model("{} must be {}, but is {}", {what, name_of(dtype), to_string(type)});
}

void expect_bytes(const Type& type) {
  if (!is_byte_integer(type.dtype))
    invalid_model("expected int8 or uint8, but got {}", {to_string(type)});
}

bool may_be_one(const Type& type) { return type.count().value_or(1) == 1; }

/// An operand, if it is there, is one number or a list of this length.
void expect_list(const Call& call, size_t index, DType dtype, Dim length, const char* what) {
  if (!call.has(index)) return;
  const Type& list = call.input(index);
  expect_dtype(list, dtype, what);
  if (!may_be_one(list) && (!list.has_rank(1) || certainly_differ(*list.count(), length))) {
    invalid_model("{} must be one number or have the shape {}, but is {}",
                  {what, to_string(Shape{length}), to_string(list)});
  }
}

void expect_parameters(const Call& call, DType stored, int64_t axis, int64_t block) {
  if (!(is_integer(stored) && bits_of(stored) <= 32) && !is_narrow_float(stored))
    unsupported("numbers quantized as {}", {name_of(stored)});
  if (block < 0 || block > INT32_MAX) invalid_model("a block has the size {}", {block});
  const Type& scale = call.input(1);
  expect_dtype(scale, DType::Float32, "the scale");
  if (call.has(2)) {
    const Type& zero_point = call.input(2);
    expect_dtype(zero_point, stored, "the zero point");
    if (!may_be_one(zero_point) && scale.sizes() && scale.sizes() != zero_point.sizes()) {
      invalid_model("the scale {} and the zero point {} must have one shape",
                    {to_string(scale), to_string(zero_point)});
    }
  }
  std::optional<Shape> shape = call.input(0).shape;
  if (!shape || may_be_one(scale)) return;
  Dim& length = (*shape)[resolve_axis(axis, shape->size())];
  if (block == 0) return expect_list(call, 1, DType::Float32, length, "the scale");
  length = (length + (block - 1)) / block;
  const Shape blocks = shape_of_rank(scale, shape->size(), "the scale of blocks");
  for (size_t i = 0; i < blocks.size(); ++i)
    unify(blocks[i], (*shape)[i], "the numbers of scales and of blocks");
}

void expect_result(const IntegerResult& result, bool may_be_wide) {
  const auto fits = [&](int64_t number) {
    return number >= lowest_byte(result.dtype) && number <= highest_byte(result.dtype);
  };
  const bool valid =
      is_byte_integer(result.dtype)
          ? fits(result.zero_point) && fits(result.low) && fits(result.high)
          : may_be_wide && (result.dtype == DType::Int32 || result.dtype == DType::Float32);
  if (!valid) invalid_model("an integer kernel cannot give this {}", {name_of(result.dtype)});
}

/// The shape that a float primitive gives for the first two operands, which are bytes.
Type like_float(const Call& call, const Attrs& attrs, DType dtype) {
  expect_bytes(call.input(0));
  expect_bytes(call.input(1));
  const Type a(DType::Float32, call.input(0).shape);
  const Type b(DType::Float32, call.input(1).shape);
  return Type(dtype, infer(Call(attrs, std::array{&a, &b}))[0].shape);
}

/// A matrix's length along an axis counted from the end, which is 1 for a vector.
Dim matrix_dim(const Type& type, size_t from_end) {
  if (!type.shape) return Dim::unknown();
  return type.shape->size() > 1 ? (*type.shape)[type.shape->size() - from_end] : 1;
}

Types integer_product(const Call& call, const Attrs& attrs, const IntegerResult& result, Dim rows,
                      Dim columns) {
  using namespace op;
  expect_result(result, true);
  Type type = like_float(call, attrs, result.dtype);
  expect_list(call, kInputZeroPoint, call.input(kInput).dtype, rows, "the input's zero point");
  expect_list(call, kInputScale, DType::Float32, rows, "the input's scale");
  expect_list(call, kWeightZeroPoint, call.input(kWeights).dtype, columns,
              "the weights' zero point");
  expect_list(call, kWeightScale, DType::Float32, columns, "the weights' scale");
  expect_list(call, kBias, DType::Float32, columns, "the bias");
  return one(std::move(type));
}

}  // namespace

Types quantize(const Call& call) {
  const auto& attrs = call.attrs<op::Quantize>();
  expect_dtype(call.input(0), DType::Float32, "what is quantized");
  if (!is_float(attrs.precision)) unsupported("a division in {}", {name_of(attrs.precision)});
  expect_parameters(call, attrs.to, attrs.axis, attrs.block);
  return one(Type(attrs.to, call.input(0).shape));
}

Types dequantize(const Call& call) {
  const auto& attrs = call.attrs<op::Dequantize>();
  expect_parameters(call, call.input(0).dtype, attrs.axis, attrs.block);
  return one(Type(DType::Float32, call.input(0).shape));
}

Types lookup(const Call& call) {
  expect_bytes(call.input(0));
  expect_bytes(call.input(1));
  unify(shape_of_rank(call.input(1), 1, "a table")[0], 256, "a table's length and a byte's values");
  return one(Type(call.input(1).dtype, call.input(0).shape));
}

Types integer_binary(const Call& call) {
  const auto& attrs = call.attrs<op::IntegerBinary>();
  expect_result({call.input(0).dtype, attrs.a_zero_point}, false);
  expect_result({call.input(1).dtype, attrs.b_zero_point}, false);
  expect_result(attrs.result, false);
  return one(like_float(call, op::Binary{}, attrs.result.dtype));
}

Types integer_mat_mul(const Call& call) {
  const auto& attrs = call.attrs<op::IntegerMatMul>();
  return integer_product(call, op::MatMul{attrs.transpose_b}, attrs.result,
                         matrix_dim(call.input(0), 2),
                         matrix_dim(call.input(1), attrs.transpose_b ? 2 : 1));
}

Types integer_conv(const Call& call) {
  const auto& attrs = call.attrs<op::IntegerConv>();
  const size_t rank = call.input(1).shape ? call.input(1).shape->size() : 0;
  return integer_product(call, op::Conv{attrs.window, attrs.groups}, attrs.result, 1,
                         matrix_dim(call.input(1), rank));
}

}  // namespace siskin::shapes
