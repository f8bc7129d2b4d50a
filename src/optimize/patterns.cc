#include "optimize/patterns.h"

#include <cmath>

namespace siskin::patterns {

const Node* unary(Value value, UnaryKind kind) {
  const Node* node = value.produced_by(Op::Unary);
  return node && node->attrs<op::Unary>().kind == kind ? node : nullptr;
}

const Node* binary(Value value, BinaryKind kind) {
  const Node* node = value.produced_by(Op::Binary);
  return node && kind_of(*node) == kind ? node : nullptr;
}

WithNumber with_number(Value value, BinaryKind kind) {
  const Node* node = binary(value, kind);
  if (!node || value.dtype() != DType::Float32) return {};
  const std::optional<double> number = node->input(1).type().scalar();
  if (!number || std::isnan(*number) || *node->input(1).rank() > node->input(0).rank().value_or(0))
    return {};
  return {node->input(0), *number};
}

WithNumber scaled(Value value) {
  if (const WithNumber quotient = with_number(value, BinaryKind::Div))
    return {quotient.x, 1 / quotient.number};
  return with_number(value, BinaryKind::Mul);
}

WithNumber maybe_scaled(Value value) {
  const WithNumber product = scaled(value);
  return product ? product : WithNumber{value, 1};
}

bool is_about(double number, double wanted) {
  return std::fabs(number - wanted) <= 2e-6 * std::fabs(wanted);
}

}  // namespace siskin::patterns
