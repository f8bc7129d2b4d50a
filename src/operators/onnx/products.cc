#include <cmath>

#include "base/error.h"
#include "operators/einsum.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value mat_mul(Builder& b, BoundNode& node) { return b.mat_mul(node.input(0), node.input(1)); }

Value gemm(Builder& b, BoundNode& node) {
  node.ignore("broadcast");
  const float alpha = node.number("alpha", 1);
  const float beta = node.number("beta", 1);
  const op::MatMul product{.transpose_b = node.flag("transB")};
  const Value x = node.flag("transA") ? b.transpose(node.input(0), {1, 0}) : node.input(0);
  const Value weights = node.input(1);
  if (x.rank().value_or(2) != 2 || weights.rank().value_or(2) != 2) {
    invalid_model("{} and {} are not both matrices",
                  {to_string(x.type()), to_string(weights.type())});
  }
  Value addend = node.optional_input(2);
  if (!is_float(x.dtype()) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))) {
    const Value scaled = b.cast(b.add(product, {x, weights}), DType::Float64) * alpha;
    return b.cast(addend ? scaled + b.cast(addend, DType::Float64) * beta : scaled, x.dtype());
  }
  if (addend && beta != 1) addend = beta == 0 ? Value() : addend * beta;
  if (addend && alpha == 1 && addend.rank() == 1 &&
      addend.dim(0) == weights.dim(product.transpose_b ? 0 : 1)) {
    return b.add(product, {x, weights, addend});
  }
  Value y = b.add(product, {x, weights});
  if (alpha != 1) y = y * alpha;
  return addend ? y + addend : y;
}

Value contraction(Builder& b, BoundNode& node) {
  return einsum(b, node.text("equation"), node.inputs_from(0));
}

constexpr Operator kTable[] = {
    {"Einsum", contraction, Operator::Widened},
    {"Gemm", gemm, Operator::Widened},
    {"MatMul", mat_mul},
};

}  // namespace

constinit const Operators kProducts = kTable;

}  // namespace siskin::onnx
