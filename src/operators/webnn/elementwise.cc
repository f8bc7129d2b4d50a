#include "base/error.h"
#include "graph/ops/quantized.h"
#include "operators/formulas.h"
#include "operators/webnn/borrowed.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

namespace siskin::webnn {
namespace {

/// WebNN has no booleans: a comparison gives uint8, and whatever is not 0 is true.
enum class Logic : uint8_t { Compares, Negates, Combines, Classifies };

Value logical(Builder& b, BoundNode& node) {
  const auto logic = node.variant<Logic>();
  Values operands = node.inputs_from(0);
  for (Value& x : operands) {
    if (logic == Logic::Combines) x = b.cast(x, DType::Bool);
    if (logic == Logic::Classifies && !is_float(x.dtype())) x = b.cast(x, DType::Float32);
  }
  const Value y = Borrowed(node).lower(b, operands);
  return b.cast(logic == Logic::Negates ? logical_not(b, y) : y, DType::UInt8);
}

Value where(Builder& b, BoundNode& node) {
  return b.select(b.cast(node.input(0), DType::Bool), node.input(1), node.input(2));
}

Value cast(Builder& b, BoundNode& node) {
  const std::string& name = node.text("dataType");
  for (int64_t number = 1; number <= UINT8_MAX; ++number) {
    const std::optional<DType> dtype = dtype_from_number(number);
    if (dtype && name == name_of(*dtype)) return b.cast(node.input(0), *dtype);
  }
  node.lacks(name);
}

Value clamp(Builder& b, BoundNode& node) {
  const auto bound = [&](const char* name) {
    return node.has(name) ? b.constant(node.tensor(name)) : Value();
  };
  return Borrowed(node, "Clip").lower(b, {node.input(0), bound("minValue"), bound("maxValue")});
}

Value linear(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::Affine, node.input(0), node.number("alpha", 1), node.number("beta", 0));
}

Value reciprocal_root(Builder& b, BoundNode& node) { return 1 / square_root(b, node.input(0)); }

Value gemm(Builder& b, BoundNode& node) {
  Value addend = node.optional_input(2);
  // Unlike in a sum, only the addend may be broadcast.
  const Shape product{node.input(0).dim(node.flag("aTranspose") ? 1 : 0),
                      node.input(1).dim(node.flag("bTranspose") ? 0 : 1)};
  const Value y = Borrowed(node).lower(b, {node.input(0), node.input(1), addend});
  return ensure_shape(b, y, product, "the sum with c");
}

/// The scale and the zero point have one entry for each block of x, on every axis. The primitives
/// take one number, a list along an axis, or blocks along one axis.
Value convert_in_blocks(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  Value scale = widen(b, node.input(1));
  const auto rank = static_cast<int64_t>(node.rank(scale));
  Value zero_point = ensure_shape(b, node.input(2), *scale.type().shape, "zeroPoint");
  int64_t varying = 0;
  int64_t axis = 0;
  for (int64_t i = 0; i < rank; ++i) {
    if (scale.dim(i) == 1) continue;
    ++varying;
    axis = i;
  }
  int64_t block = 0;
  if (varying == 0 || (varying == 1 && scale.dim(axis) == x.dim(axis))) {
    scale = b.reshape(scale, Ints{-1});
    zero_point = b.reshape(zero_point, Ints{-1});
  } else {
    block = 1;
    for (int64_t i = 0; i < rank; ++i) {
      if (scale.dim(i) == x.dim(i)) continue;
      const Value size = b.dim_of(x, i) / b.dim_of(scale, i);
      scale = ensure(b, scale, b.equal(size * b.dim_of(scale, i), b.dim_of(x, i)),
                     "the scale's dimensions must divide the input's");
      if (const std::optional<Ints> known = size.type().ints(); known && i == axis) {
        block = known->front();
        continue;
      }
      const Value owners = count_to(b, b.dim_of(x, i)) / size;
      scale = b.gather(scale, owners, i);
      zero_point = b.gather(zero_point, owners, i);
    }
  }
  if (is_float(x.dtype())) {
    return b.add(op::Quantize{zero_point.dtype(), axis, block}, {widen(b, x), scale, zero_point});
  }
  return b.cast(b.add(op::Dequantize{axis, block}, {x, scale, zero_point}), node.input(1).dtype());
}

constexpr Operator kTable[] = {
    {"abs", as_in_onnx},
    {"add", as_in_onnx},
    {"cast", cast},
    {"ceil", as_in_onnx},
    {"clamp", clamp},
    {"cos", as_in_onnx},
    {"dequantizeLinear", convert_in_blocks},
    {"div", as_in_onnx},
    {"elu", as_in_onnx},
    {"equal", logical, Logic::Compares},
    {"erf", as_in_onnx},
    {"exp", as_in_onnx},
    {"floor", as_in_onnx},
    {"gelu", as_in_onnx},
    {"gemm", gemm},
    {"greater", logical, Logic::Compares},
    {"greaterOrEqual", logical, Logic::Compares},
    {"hardSigmoid", as_in_onnx},
    {"hardSwish", as_in_onnx},
    {"identity", as_in_onnx},
    {"isInfinite", logical, Logic::Classifies},
    {"isNaN", logical, Logic::Classifies},
    {"leakyRelu", as_in_onnx},
    {"lesser", logical, Logic::Compares},
    {"lesserOrEqual", logical, Logic::Compares},
    {"linear", linear},
    {"log", as_in_onnx},
    {"logicalAnd", logical, Logic::Combines},
    {"logicalNot", logical, Logic::Combines},
    {"logicalOr", logical, Logic::Combines},
    {"logicalXor", logical, Logic::Combines},
    {"matmul", as_in_onnx},
    {"max", as_in_onnx},
    {"min", as_in_onnx},
    {"mul", as_in_onnx},
    {"neg", as_in_onnx},
    {"notEqual", logical, Logic::Negates},
    {"pow", as_in_onnx},
    {"prelu", as_in_onnx},
    {"quantizeLinear", convert_in_blocks},
    {"reciprocal", as_in_onnx},
    {"relu", as_in_onnx},
    {"roundEven", as_in_onnx},
    {"rsqrt", reciprocal_root, Operator::Widened},
    {"sigmoid", as_in_onnx},
    {"sign", as_in_onnx},
    {"sin", as_in_onnx},
    {"softplus", as_in_onnx},
    {"softsign", as_in_onnx},
    {"sqrt", as_in_onnx},
    {"sub", as_in_onnx},
    {"tan", as_in_onnx},
    {"tanh", as_in_onnx},
    {"where", where},
};

}  // namespace

constinit const Operators kElementwise = kTable;

}  // namespace siskin::webnn
