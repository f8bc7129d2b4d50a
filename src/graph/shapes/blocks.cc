#include "graph/ops/blocks.h"

#include <bit>

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

Types block_mat_mul(const Call& call) {
  using enum op::BlockMatMul::Operand;
  const auto& attrs = call.attrs<op::BlockMatMul>();
  if (attrs.bits != 2 && attrs.bits != 4 && attrs.bits != 8)
    unsupported("weights of {} bits", {attrs.bits});
  if (attrs.block < 16 || attrs.block > INT32_MAX ||
      !std::has_single_bit(static_cast<uint64_t>(attrs.block)))
    invalid_model("a block has the size {}, which is no power of two from 16 on", {attrs.block});
  if (!attrs.levels.empty() && (attrs.levels.size() != 16 || attrs.bits != 4))
    invalid_model("the levels do not match the codes");

  const Type& x = call.input(kInput);
  const Type& codes = call.input(kCodes);
  if (x.dtype != DType::Float32 || x.has_rank(0) || codes.dtype != DType::UInt8)
    invalid_model("cannot multiply {} by the codes {}", {to_string(x), to_string(codes)});
  const Shape stored = shape_of_rank(codes, 3, "the codes");
  unify(stored[2], attrs.block * attrs.bits / 8, "the stored and the declared bytes of a block");
  expect_same_dtype(x, call.input(kScales));
  expect_operand(call, kScales, {stored[0], stored[1]}, "the scales");
  expect_operand(call, kZeroPoints, {stored[0], stored[1]}, "the zero points");
  expect_operand(call, kBias, {stored[0]}, "the bias");
  std::optional<Shape> shape = x.shape;
  if (shape) {
    unify((shape->back() + (attrs.block - 1)) / attrs.block, stored[1],
          "the numbers of blocks in the input and in the weights");
    shape->back() = stored[0];
  }
  return one(x.with_shape(shape));
}

}  // namespace siskin::shapes
