#include <cmath>
#include <numbers>

#include "optimize/patterns.h"
#include "optimize/rewrites.h"

// Activations of the form x * gate(x), which exporters write in pieces and in any order of factors.

namespace siskin::rewrites {
namespace {

using namespace patterns;
using enum BinaryKind;

/// x * gate(x) is this activation times `factor`.
struct Gated {
  op::Unary activation;
  double factor = 1;
};

/// The other operand of a binary node that has `x` as one.
Value beside(const Node* node, Value x) {
  if (!node) return {};
  return node->input(0) == x ? node->input(1) : node->input(1) == x ? node->input(0) : Value();
}

/// The factor, if the value is `x` or a multiple of it.
std::optional<double> multiple_of(Value value, Value x) {
  if (value == x) return 1;
  const WithNumber product = scaled(value);
  return product.x == x ? std::optional(product.number) : std::nullopt;
}

/// Whether the value is sqrt(2 / pi) * (x + 0.044715 x³).
bool is_gelu_cubic(Value value, Value x) {
  const WithNumber sum = scaled(value);
  const WithNumber cube = scaled(beside(binary(sum.x, Add), x));
  return is_about(sum.number, std::numbers::sqrt2 * std::numbers::inv_sqrtpi) &&
         is_about(cube.number, 0.044715) &&
         beside(binary(beside(binary(cube.x, Mul), x), Mul), x) == x;
}

std::optional<Gated> gated_by(Value gate, Value x) {
  if (const Node* sigmoid = unary(gate, UnaryKind::Sigmoid)) {
    if (const auto alpha = multiple_of(sigmoid->input(0), x))
      return Gated{{UnaryKind::Swish, static_cast<float>(*alpha)}};
  }
  if (const Node* hard = unary(gate, UnaryKind::HardSigmoid); hard && hard->input(0) == x) {
    return Gated{
        {UnaryKind::HardSwish, hard->attrs<op::Unary>().alpha, hard->attrs<op::Unary>().beta}};
  }
  if (const Node* clamp = unary(gate, UnaryKind::Clamp)) {
    const auto& [kind, low, high] = clamp->attrs<op::Unary>();
    const WithNumber shifted = with_number(clamp->input(0), Add);
    if (shifted.x == x && low == 0 && high > 0 && std::isnormal(1 / high)) {
      return Gated{{UnaryKind::HardSwish, 1 / high, static_cast<float>(shifted.number / high)},
                   high};
    }
  }
  const WithNumber curve = with_number(gate, Add);
  if (curve.number != 1) return std::nullopt;
  if (const Node* erf = unary(curve.x, UnaryKind::Erf)) {
    if (is_about(multiple_of(erf->input(0), x).value_or(0), 1 / std::numbers::sqrt2))
      return Gated{{UnaryKind::Gelu}, 2};
  }
  if (const Node* tanh = unary(curve.x, UnaryKind::Tanh);
      tanh && is_gelu_cubic(tanh->input(0), x)) {
    return Gated{{UnaryKind::GeluTanh}, 2};
  }
  return std::nullopt;
}

Value times(Value x, double factor) { return std::fabs(factor - 1) < 1e-7 ? x : x * factor; }

bool is_ordinary(double factor) { return std::isnormal(static_cast<float>(factor)); }

}  // namespace

Value recognize_gated_activation(Builder& b, const Node& binary) {
  if (kind_of(binary) != Mul || binary.output().dtype() != DType::Float32) return {};
  for (size_t side = 0; side < 2; ++side) {
    const WithNumber gate = maybe_scaled(binary.input(1 - side));
    for (const WithNumber& input :
         {WithNumber{binary.input(side), 1}, maybe_scaled(binary.input(side))}) {
      const std::optional<Gated> gated = gated_by(gate.x, input.x);
      const double factor = gated ? gated->factor * gate.number * input.number : 0;
      if (is_ordinary(factor)) return times(b.add(gated->activation, {input.x}), factor);
    }
  }
  return {};
}

// The factor that recognition leaves cancels with the exporter's own, such as the 6 of a hard
// swish.
Value merge_activation_scales(Builder& /*b*/, const Node& binary) {
  const WithNumber outer = scaled(binary.output());
  const WithNumber inner = scaled(outer.x);
  for (const UnaryKind kind : {UnaryKind::HardSwish, UnaryKind::Gelu, UnaryKind::GeluTanh}) {
    if (unary(inner.x, kind) && is_ordinary(inner.number * outer.number))
      return times(inner.x, inner.number * outer.number);
  }
  return {};
}

}  // namespace siskin::rewrites
