#include "graph/axes.h"
#include "optimize/patterns.h"
#include "optimize/quantization.h"
#include "optimize/rewrites.h"

// A product of two dequantized tensors becomes an integer product with a float result. That then
// takes in the scale, the bias and the rounding that follow it.

namespace siskin::rewrites {
namespace {

using namespace patterns;
using namespace op;

/// No sum of this many products of bytes overflows int32.
constexpr int64_t kMostDepth = INT32_MAX / (255 * 255);

/// Whether the parameters are the same for the whole tensor, or run along this axis.
bool varies_only_along(const Node& dequantize, std::optional<int64_t> axis) {
  if (is_per_tensor(dequantize)) return true;
  const size_t rank = dequantize.output().rank().value_or(0);
  return axis && rank > 1 &&
         resolve_axis(dequantize.attrs<Dequantize>().axis, rank) == resolve_axis(*axis, rank);
}

/// An integer product that is about to be replaced by a changed one.
struct Product {
  const Node* node = nullptr;
  Values operands;

  [[nodiscard]] Value giving(Builder& b, const IntegerResult& result) const {
    if (node->op() == Op::IntegerMatMul)
      return b.add(IntegerMatMul{node->attrs<IntegerMatMul>().transpose_b, result}, operands);
    const auto& conv = node->attrs<IntegerConv>();
    return b.add(IntegerConv{conv.window, conv.groups, result}, operands);
  }
};

Product product_of(Value value, DType dtype) {
  const Node* node = value.produced_by(Op::IntegerMatMul);
  if (!node) node = value.produced_by(Op::IntegerConv);
  if (!node || value.dtype() != dtype || !value.has_one_use()) return {};
  Product product{node, node->inputs()};
  product.operands.resize(kIntegerOperands);
  return product;
}

/// A value that varies along the product's channels at most, as a list.
Value per_channel(Builder& b, Value value, const Node& product) {
  const Value x = product.output();
  const std::optional<int64_t> count = value.type().count();
  if (!count || value.rank() > x.rank().value_or(0)) return {};
  const bool fits = count == 1 || (product.input(kWeights).rank() > 1 && value.dim(-1) == *count &&
                                   x.dim(-1) == *count);
  if (!fits) return {};
  return value.rank() <= 1 ? value : b.reshape(value, Ints{*count});
}

}  // namespace

Value use_integer_product(Builder& b, const Node& product) {
  const Node* input = dequantized(product.input(0));
  const Node* weights = dequantized(product.input(1));
  if (!input || !weights || !product.input(1).rank()) return {};
  const Shape& shape = *product.input(1).type().shape;
  const bool is_conv = product.op() == Op::Conv;
  const bool transposed = !is_conv && product.attrs<MatMul>().transpose_b;
  const Dim depth = is_conv ? siskin::product(std::span(shape).subspan(1))
                            : product.input(1).dim(transposed || shape.size() == 1 ? -1 : -2);
  const int64_t channel_axis = is_conv ? 0 : transposed ? -2 : -1;
  if (!depth.known() || depth.value() > kMostDepth ||
      !varies_only_along(*input, is_conv ? std::nullopt : std::optional<int64_t>(-2)) ||
      !varies_only_along(*weights, channel_axis)) {
    return {};
  }
  const Values operands{input->input(0), weights->input(0), input->input(2), weights->input(2),
                        input->input(1), weights->input(1), product.input(2)};
  if (!is_conv) return b.add(IntegerMatMul{transposed, {DType::Float32}}, operands);
  const auto& conv = product.attrs<Conv>();
  return b.add(IntegerConv{conv.window, conv.groups, {DType::Float32}}, operands);
}

Value fold_cast_into_integer_product(Builder& b, const Node& cast) {
  Product product = product_of(cast.input(0), DType::Int32);
  if (!product.node || cast.output().dtype() != DType::Float32) return {};
  product.operands.resize(kInputScale);
  return product.giving(b, {DType::Float32});
}

Value fold_into_integer_product(Builder& b, const Node& binary) {
  const BinaryKind kind = kind_of(binary);
  if (kind != BinaryKind::Add && kind != BinaryKind::Mul) return {};
  for (size_t side = 0; side < 2; ++side) {
    Product product = product_of(binary.input(side), DType::Float32);
    if (!product.node || product.operands[kBias]) continue;
    const Value list = per_channel(b, binary.input(1 - side), *product.node);
    if (!list) continue;
    // The weights' scale is better left constant, for packing.
    const size_t place = kind == BinaryKind::Add    ? kBias
                         : list.type().count() == 1 ? kInputScale
                                                    : kWeightScale;
    if (product.operands[place] || (place == kBias && !list.is_constant())) continue;
    product.operands[place] = list;
    return product.giving(b, {DType::Float32});
  }
  return {};
}

Value fold_quantize_into_integer_product(Builder& b, const Node& quantize) {
  const Rounding rounding = rounding_of(quantize);
  Product product = product_of(rounding.x, DType::Float32);
  if (!product.node) return {};
  Value& scale = product.operands[kWeightScale];
  Value& bias = product.operands[kBias];
  scale = (scale ? scale : b.scalar(1, DType::Float32)) / rounding.scale;
  if (bias) bias = bias / rounding.scale;
  return product.giving(b, rounding.result);
}

}  // namespace siskin::rewrites
