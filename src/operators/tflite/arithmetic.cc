#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/quantization.h"
#include "operators/tflite/complex.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

Value unary(Builder& b, BoundNode& node) {
  return b.unary(node.variant<UnaryKind>(), node.input(0));
}

Value binary(Builder& b, BoundNode& node) {
  return activate(b, node, b.binary(node.variant<BinaryKind>(), node.input(0), node.input(1)));
}

Value multiply(Builder& b, BoundNode& node) {
  if (node.flag("complex")) return complex_product(b, node.input(0), node.input(1));
  return binary(b, node);
}

enum class Bounds : uint8_t { Positive, ToOne, ToSix, AroundZero };

Value bound(Builder& b, BoundNode& node) {
  const auto bounds = node.variant<Bounds>();
  const float high = bounds == Bounds::Positive ? INFINITY : bounds == Bounds::ToSix ? 6 : 1;
  return b.clamp(node.input(0), bounds == Bounds::AroundZero ? -1 : 0, high);
}

Value leaky_relu(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::LeakyRelu, node.input(0), node.number("alpha", 0));
}

Value elu(Builder& b, BoundNode& node) { return b.unary(UnaryKind::Elu, node.input(0), 1); }

Value gelu(Builder& b, BoundNode& node) {
  return b.unary(node.flag("approximate") ? UnaryKind::GeluTanh : UnaryKind::Gelu, node.input(0));
}

Value hard_swish(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::HardSwish, node.input(0), 1.0f / 6, 0.5f);
}

Value rsqrt(Builder& b, BoundNode& node) {
  return b.unary(UnaryKind::Reciprocal, square_root(b, node.input(0)));
}

Value square(Builder& /*b*/, BoundNode& node) { return node.input(0) * node.input(0); }

Value squared_difference(Builder& /*b*/, BoundNode& node) {
  const Value difference = node.input(0) - node.input(1);
  return difference * difference;
}

Value floor_div(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value y = node.input(1);
  if (is_float(x.dtype())) return b.unary(UnaryKind::Floor, x / y);
  // The quotient was truncated upwards where the two remainders differ.
  const Value exact = b.equal(b.binary(BinaryKind::Mod, x, y), b.binary(BinaryKind::Rem, x, y));
  return x / y - b.cast(logical_not(b, exact), x.dtype());
}

Value right_shift(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const auto most = static_cast<float>(bits_of(x.dtype()) - 1);
  return b.binary(BinaryKind::ShiftRight, x, b.clamp(node.input(1), 0, most));
}

Value atan2(Builder& b, BoundNode& node) { return angle_of(b, node.input(1), node.input(0)); }

Value add_n(Builder& /*b*/, BoundNode& node) {
  Value sum = node.input(0);
  for (const Value term : node.inputs_from(1)) sum = sum + term;
  return sum;
}

Value compare(Builder& b, BoundNode& node) {
  return b.compare(node.variant<CompareKind>(), node.input(0), node.input(1));
}

Value compare_swapped(Builder& b, BoundNode& node) {
  return b.compare(node.variant<CompareKind>(), node.input(1), node.input(0));
}

Value not_equal(Builder& b, BoundNode& node) { return logical_not(b, compare(b, node)); }

Value select(Builder& b, BoundNode& node) {
  Value condition = node.input(0);
  const Value x = node.input(1);
  // The first version takes a vector as one condition for each row.
  if (node.variant<bool>() && condition.rank() == 1 && x.rank() != 0) {
    condition = along_axis(b, condition, x, 0);
  }
  return b.select(condition, x, node.input(2));
}

Value cast(Builder& b, BoundNode& node) {
  if (node.flag("complex")) return complex_cast(b, node);
  return as_declared(b, node, node.input(0));
}

Value dequantize(Builder& b, BoundNode& node) {
  const Value real = real_input(b, node, 0);
  if (!is_float(real.dtype())) invalid_model("its input has no scale");
  return as_declared(b, node, real);
}

Value quantize(Builder& b, BoundNode& node) {
  const Value real = real_input(b, node, 0);
  if (!node.declared_output(0).quantization || real.dtype() != DType::Float32) {
    invalid_model("its input or output has no scale");
  }
  return real;
}

Value fake_quant(Builder& b, BoundNode& node) {
  const int64_t bits = node.integer("num_bits", 0);
  const float low = node.number("min", 0);
  const float high = node.number("max", 0);
  if (bits < 2 || bits > 16 || !(low < high)) invalid_model("it has no range of numbers");
  const auto steps = static_cast<float>((1 << bits) - (node.flag("narrow_range") ? 2 : 1));
  const float scale = (high - low) / steps;
  // The range moves a little, so that zero is one of its numbers.
  const float start = -std::clamp(std::round(-low / scale), 0.0f, steps) * scale;
  const Value inside = b.clamp(node.input(0), start, start + steps * scale) - start;
  return b.unary(UnaryKind::Floor, inside * (1 / scale) + 0.5) * scale + start;
}

constexpr Operator kTable[] = {
    {"ABS", unary, UnaryKind::Abs, kReal},
    {"ADD", binary, BinaryKind::Add, kReal},
    {"ADD_N", add_n, kReal},
    {"ATAN2", atan2, kReal},
    {"BITWISE_XOR", binary, BinaryKind::Xor},
    {"CAST", cast},
    {"CEIL", unary, UnaryKind::Ceil, kReal},
    {"COS", unary, UnaryKind::Cos, kReal},
    {"DEQUANTIZE", dequantize},
    {"DIV", binary, BinaryKind::Div, kReal},
    {"ELU", elu, kReal},
    {"EQUAL", compare, CompareKind::Equal, kReal},
    {"EXP", unary, UnaryKind::Exp, kReal},
    {"FAKE_QUANT", fake_quant, kReal},
    {"FLOOR", unary, UnaryKind::Floor, kReal},
    {"FLOOR_DIV", floor_div},
    {"FLOOR_MOD", binary, BinaryKind::Mod},
    {"GELU", gelu, kReal},
    {"GREATER", compare_swapped, CompareKind::Less, kReal},
    {"GREATER_EQUAL", compare_swapped, CompareKind::LessOrEqual, kReal},
    {"HARD_SWISH", hard_swish, kReal},
    {"LEAKY_RELU", leaky_relu, kReal},
    {"LESS", compare, CompareKind::Less, kReal},
    {"LESS_EQUAL", compare, CompareKind::LessOrEqual, kReal},
    {"LOG", unary, UnaryKind::Log, kReal},
    {"LOGICAL_AND", binary, BinaryKind::And},
    {"LOGICAL_NOT", unary, UnaryKind::Not},
    {"LOGICAL_OR", binary, BinaryKind::Or},
    {"LOGISTIC", unary, UnaryKind::Sigmoid, kReal},
    {"MAXIMUM", binary, BinaryKind::Max},
    {"MINIMUM", binary, BinaryKind::Min},
    {"MUL", multiply, BinaryKind::Mul, kReal},
    {"NEG", unary, UnaryKind::Neg, kReal},
    {"NOT_EQUAL", not_equal, CompareKind::Equal, kReal},
    {"POW", binary, BinaryKind::Pow, kReal},
    {"PRELU", binary, BinaryKind::PRelu, kReal},
    {"QUANTIZE", quantize, kReal},
    {"RELU", bound, Bounds::Positive, kReal},
    {"RELU6", bound, Bounds::ToSix, kReal},
    {"RELU_0_TO_1", bound, Bounds::ToOne, kReal},
    {"RELU_N1_TO_1", bound, Bounds::AroundZero, kReal},
    {"RIGHT_SHIFT", right_shift},
    {"ROUND", unary, UnaryKind::Round, kReal},
    {"RSQRT", rsqrt, kReal},
    {"SELECT", select, true},
    {"SELECT_V2", select, false},
    {"SIGN", unary, UnaryKind::Sign, kReal},
    {"SIN", unary, UnaryKind::Sin, kReal},
    {"SQRT", unary, UnaryKind::Sqrt, kReal},
    {"SQUARE", square, kReal},
    {"SQUARED_DIFFERENCE", squared_difference, kReal},
    {"SUB", binary, BinaryKind::Sub, kReal},
    {"TANH", unary, UnaryKind::Tanh, kReal},
};

}  // namespace

constinit const Operators kArithmetic = kTable;

}  // namespace siskin::tflite
