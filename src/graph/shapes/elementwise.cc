#include <algorithm>

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

using ElementRule = FunctionRef<std::optional<Dim>(std::span<const Dim>)>;

std::optional<Shape> broadcast_operands(const Call& call) {
  Shape shape;
  for (size_t i = 0; i < call.input_count(); ++i) {
    if (!call.input(i).shape) return std::nullopt;
    shape = broadcast_shapes(shape, *call.input(i).shape);
  }
  return shape;
}

/// Shape arithmetic stays far from overflow; larger numbers are left to the kernels.
bool is_modest(Dim element, DType dtype) {
  if (dtype == DType::Bool) return !element.known() || element == 0 || element == 1;
  if (dtype != DType::Int64 && dtype != DType::Int32) return false;
  return !element.known() || (element.value() >= -INT32_MAX && element.value() <= INT32_MAX);
}

/// The result, with its elements where the operands are lists or scalars whose elements are known.
Types elementwise(const Call& call, DType dtype, ElementRule rule) {
  Type result(dtype, broadcast_operands(call));
  const int64_t count = result.count().value_or(INT64_MAX);
  if (count > static_cast<int64_t>(Type::kMaxElements)) return one(std::move(result));
  Shape elements;
  Shape operands(call.input_count());
  for (int64_t at = 0; at < count; ++at) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Shape>& known = call.input(i).elements;
      if (!known || (known->size() != 1 && std::ssize(*known) != count))
        return one(std::move(result));
      operands[i] = (*known)[static_cast<size_t>(at) % known->size()];
      if (!is_modest(operands[i], call.input(i).dtype)) return one(std::move(result));
    }
    const std::optional<Dim> element = rule(operands);
    if (!element || !is_modest(*element, dtype)) return one(std::move(result));
    elements.push_back(*element);
  }
  if (count > 0) result.elements = std::move(elements);
  return one(std::move(result));
}

std::optional<Dim> binary_element(BinaryKind kind, Dim a, Dim b) {
  if (kind == BinaryKind::Add) return a + b;
  if (kind == BinaryKind::Sub) return a - b;
  if (kind == BinaryKind::Mul) return a * b;
  if (kind != BinaryKind::Div || b == 0) return std::nullopt;
  return a.known() && b.known() ? a.value() / b.value() : Dim::derived('d', a, b);
}

// An open result is a symbol, so that the other elements of a list stay known.
Dim compare_element(CompareKind kind, Dim a, Dim b) {
  if (a == b) return kind == CompareKind::Less ? 0 : 1;
  if (!certainly_differ(a, b))
    return Dim::derived('<', static_cast<int64_t>(kind), Dim::derived(',', a, b));
  return kind != CompareKind::Equal && a.value() < b.value() ? 1 : 0;
}

void expect_operation(bool defined, const Type& operand) {
  if (!defined || operand.dtype == DType::String) {
    invalid_model("this operation is not defined for {}", {name_of(operand.dtype)});
  }
}

}  // namespace

Types unary(const Call& call) {
  const Type& x = call.input(0);
  const UnaryKind kind = call.attrs<op::Unary>().kind;
  expect_operation(is_float(x.dtype) ? kind != UnaryKind::Not && kind <= UnaryKind::ScaledTanh
                                     : kind < UnaryKind::Sqrt,
                   x);
  return elementwise(call, x.dtype, [&](std::span<const Dim> in) -> std::optional<Dim> {
    if (kind == UnaryKind::Not && x.dtype == DType::Bool) return 1 - in[0];
    return std::nullopt;
  });
}

Types binary(const Call& call) {
  const Type& a = call.input(0);
  const BinaryKind kind = call.attrs<op::Binary>().kind;
  expect_same_dtype(a, call.input(1));
  expect_operation(kind < BinaryKind::And || (!is_float(a.dtype) && kind <= BinaryKind::ShiftRight),
                   a);
  return elementwise(call, a.dtype,
                     [&](std::span<const Dim> in) { return binary_element(kind, in[0], in[1]); });
}

Types compare(const Call& call) {
  expect_same_dtype(call.input(0), call.input(1));
  return elementwise(call, DType::Bool, [&](std::span<const Dim> in) {
    return compare_element(call.attrs<op::Compare>().kind, in[0], in[1]);
  });
}

Types select(const Call& call) {
  if (call.input(0).dtype != DType::Bool) {
    invalid_model("the condition must be bool, but is {}", {to_string(call.input(0))});
  }
  expect_same_dtype(call.input(1), call.input(2));
  expect_whole_bytes(call.input(1));
  return elementwise(call, call.input(1).dtype, [](std::span<const Dim> in) {
    if (!in[0].known()) return Dim::derived('w', in[0], Dim::derived(',', in[1], in[2]));
    return in[0] == 1 ? in[1] : in[2];
  });
}

Types cast(const Call& call) {
  const DType from = call.input(0).dtype;
  const DType to = call.attrs<op::Cast>().to;
  if (bits_of(to) == 0 || (from == DType::String) != (to == DType::String)) {
    unsupported("a cast from {} to {}", {name_of(from), name_of(to)});
  }
  return elementwise(call, to, [&](std::span<const Dim> in) {
    return to == DType::Bool ? 1 - compare_element(CompareKind::Equal, in[0], 0) : in[0];
  });
}

}  // namespace siskin::shapes
