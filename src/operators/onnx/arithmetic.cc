#include <cmath>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/host_calls.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value unary(Builder& b, BoundNode& node) {
  return b.unary(node.variant<UnaryKind>(), node.input(0));
}

/// Erf once took integers too.
Value erf(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  return b.cast(b.unary(UnaryKind::Erf, is_float(x.dtype()) ? x : b.cast(x, DType::Float64)),
                x.dtype());
}

/// Before opset 7, the second operand could be lined up with any axis of the first.
Value second_operand(Builder& b, BoundNode& node) {
  const Value y = node.input(1);
  if (node.version() >= 7) return y;
  const bool broadcasts = node.flag("broadcast");
  const int64_t axis = node.integer("axis", 0);
  if (!broadcasts || !node.has("axis")) return y;
  const size_t rank = node.rank(node.input(0));
  const size_t own_rank = node.rank(y);
  const size_t end = std::max(rank - resolve_axis(axis, rank), own_rank);
  return b.unsqueeze(y, count_from(static_cast<int64_t>(own_rank), static_cast<int64_t>(end)));
}

Value binary(Builder& b, BoundNode& node) {
  return b.binary(node.variant<BinaryKind>(), node.input(0), second_operand(b, node));
}

Value power(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value y = second_operand(b, node);
  // The types may differ, and neither operand may lose its fraction or range.
  DType common = x.dtype();
  if (is_float(y.dtype()) && (!is_float(common) || y.dtype() == DType::Float64))
    common = DType::Float64;
  if (is_integer(common) && y.dtype() != common) common = DType::Int64;
  return b.cast(b.binary(BinaryKind::Pow, b.cast(x, common), b.cast(y, common)), x.dtype());
}

Value mod(Builder& b, BoundNode& node) {
  return b.binary(node.flag("fmod") ? BinaryKind::Rem : BinaryKind::Mod, node.input(0),
                  node.input(1));
}

Value bit_shift(Builder& b, BoundNode& node) {
  if (!node.has("direction")) invalid_model("it has no direction");
  const bool left = node.choice("direction", "LEFT RIGHT") == 0;
  return b.binary(left ? BinaryKind::ShiftLeft : BinaryKind::ShiftRight, node.input(0),
                  node.input(1));
}

Value variadic(Builder& b, BoundNode& node) {
  Value result = node.input(0);
  for (const Value next : node.inputs_from(1))
    result = b.binary(node.variant<BinaryKind>(), result, next);
  return result;
}

Value mean(Builder& b, BoundNode& node) {
  return variadic(b, node) / static_cast<double>(node.input_count());
}

Value compare(Builder& b, BoundNode& node) {
  return b.compare(node.variant<CompareKind>(), node.input(0), second_operand(b, node));
}

Value compare_swapped(Builder& b, BoundNode& node) {
  return b.compare(node.variant<CompareKind>(), second_operand(b, node), node.input(0));
}

Value nan_test(Builder& b, BoundNode& node) { return is_nan(b, node.input(0)); }

Value infinity_test(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  if (!negative && !positive) return b.broadcast(b.scalar(0, DType::Bool), b.shape_of(x));
  return b.equal(negative && positive ? b.unary(UnaryKind::Abs, x) : x,
                 b.scalar(positive ? INFINITY : -INFINITY, x.dtype()));
}

Value where(Builder& b, BoundNode& node) {
  return b.select(node.input(0), node.input(1), node.input(2));
}

Value cast_to(Builder& b, BoundNode& node, DType to) {
  Value x = node.input(0);
  const bool saturate = node.flag("saturate", true);
  const size_t rounding = node.choice("round_mode", "up down nearest");
  if (to == DType::String) return cast_any(b, x, to);
  if (x.dtype() == DType::String) x = cast_any(b, x, is_float(to) ? DType::Float64 : to);
  if (x.dtype() == to) return x;
  const Value y = b.add(op::Cast{to, saturate}, {x});
  if (rounding == 0 || to != DType::Float8E8M0) return y;
  // The cast has rounded up to a power of two.
  const Value above = b.cast(y, DType::Float64);
  const Value goes_down = b.less(b.cast(x, DType::Float64), above * (rounding == 1 ? 1 : 0.75));
  return b.cast(b.select(goes_down, above / 2, above), to);
}

Value cast(Builder& b, BoundNode& node) { return cast_to(b, node, node.dtype("to")); }

Value cast_like(Builder& b, BoundNode& node) { return cast_to(b, node, node.input(1).dtype()); }

Value bit_cast(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const DType to = node.dtype("to");
  if (bits_of(to) != bits_of(x.dtype())) {
    invalid_model("{} and {} differ in width", {name_of(x.dtype()), name_of(to)});
  }
  return b.cast(b.add(op::Bitcast{to == DType::Bool ? DType::UInt8 : to}, {x}), to);
}

constexpr Operator kTable[] = {
    {"Abs", unary, UnaryKind::Abs},
    {"Acos", unary, UnaryKind::Acos},
    {"Acosh", unary, UnaryKind::Acosh},
    {"Add", binary, BinaryKind::Add},
    {"And", binary, BinaryKind::And},
    {"Asin", unary, UnaryKind::Asin},
    {"Asinh", unary, UnaryKind::Asinh},
    {"Atan", unary, UnaryKind::Atan},
    {"Atanh", unary, UnaryKind::Atanh},
    {"BitCast", bit_cast},
    {"BitShift", bit_shift},
    {"BitwiseAnd", binary, BinaryKind::And},
    {"BitwiseNot", unary, UnaryKind::Not},
    {"BitwiseOr", binary, BinaryKind::Or},
    {"BitwiseXor", binary, BinaryKind::Xor},
    {"Cast", cast},
    {"CastLike", cast_like},
    {"Ceil", unary, UnaryKind::Ceil},
    {"Cos", unary, UnaryKind::Cos},
    {"Cosh", unary, UnaryKind::Cosh},
    {"Div", binary, BinaryKind::Div},
    {"Equal", compare, CompareKind::Equal},
    {"Erf", erf},
    {"Exp", unary, UnaryKind::Exp},
    {"Floor", unary, UnaryKind::Floor},
    {"Greater", compare_swapped, CompareKind::Less},
    {"GreaterOrEqual", compare_swapped, CompareKind::LessOrEqual},
    {"IsInf", infinity_test, Operator::Widened},
    {"IsNaN", nan_test, Operator::Widened},
    {"Less", compare, CompareKind::Less},
    {"LessOrEqual", compare, CompareKind::LessOrEqual},
    {"Log", unary, UnaryKind::Log},
    {"Max", variadic, BinaryKind::Max},
    {"Mean", mean, BinaryKind::Add, Operator::Widened},
    {"Min", variadic, BinaryKind::Min},
    {"Mod", mod},
    {"Mul", binary, BinaryKind::Mul},
    {"Neg", unary, UnaryKind::Neg},
    {"Not", unary, UnaryKind::Not},
    {"Or", binary, BinaryKind::Or},
    {"Pow", power, Operator::Widened},
    {"Reciprocal", unary, UnaryKind::Reciprocal},
    {"Round", unary, UnaryKind::Round},
    {"Sigmoid", unary, UnaryKind::Sigmoid},
    {"Sign", unary, UnaryKind::Sign},
    {"Sin", unary, UnaryKind::Sin},
    {"Sinh", unary, UnaryKind::Sinh},
    {"Softplus", unary, UnaryKind::Softplus},
    {"Softsign", unary, UnaryKind::Softsign},
    {"Sqrt", unary, UnaryKind::Sqrt},
    {"Sub", binary, BinaryKind::Sub},
    {"Sum", variadic, BinaryKind::Add, Operator::Widened},
    {"Tan", unary, UnaryKind::Tan},
    {"Tanh", unary, UnaryKind::Tanh},
    {"Where", where},
    {"Xor", binary, BinaryKind::Xor},
};

}  // namespace

constinit const Operators kArithmetic = kTable;

}  // namespace siskin::onnx
