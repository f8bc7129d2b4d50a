#include <algorithm>
#include <cmath>
#include <limits>

#include "optimize/patterns.h"
#include "optimize/rewrites.h"

// Nothing here changes a result by more than the rounding of one fused multiply-add. In particular
// a division stays one: 6 * (1 / 3.f) may be floored to 1.

namespace siskin::rewrites {

using namespace patterns;
using enum BinaryKind;

Value put_constant_last(Builder& b, const Node& binary) {
  const BinaryKind kind = kind_of(binary);
  const bool commutes = kind == Add || kind == Mul || kind == Min || kind == Max;
  if (!commutes || !binary.input(0).is_constant() || binary.input(1).is_constant()) return {};
  return b.binary(kind, binary.input(1), binary.input(0));
}

Value drop_neutral_operand(Builder& /*b*/, const Node& binary) {
  const BinaryKind kind = kind_of(binary);
  const WithNumber match = with_number(binary.output(), kind);
  return (kind == Mul || kind == Div || kind == Pow) && match.number == 1 ? match.x : Value();
}

Value expand_small_power(Builder& b, const Node& binary) {
  const auto [x, exponent] = with_number(binary.output(), Pow);
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  return exponent == 0.5 ? b.unary(UnaryKind::Sqrt, x) : Value();
}

Value bound_to_clamp(Builder& b, const Node& binary) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (const WithNumber low = with_number(binary.output(), Max)) {
    return b.clamp(low.x, static_cast<float>(low.number), kInfinity);
  }
  const WithNumber high = with_number(binary.output(), Min);
  return high ? b.clamp(high.x, -kInfinity, static_cast<float>(high.number)) : Value();
}

// The inner bounds, clamped by the outer ones, are the bounds of both; even where they do not
// overlap.
Value merge_clamps(Builder& b, const Node& outer) {
  const Node* inner = unary(outer.input(0), UnaryKind::Clamp);
  if (!inner || !unary(outer.output(), UnaryKind::Clamp)) return {};
  const auto& first = inner->attrs<op::Unary>();
  const auto& second = outer.attrs<op::Unary>();
  if (!(first.alpha <= first.beta && second.alpha <= second.beta)) return {};
  return b.clamp(inner->input(0), std::clamp(first.alpha, second.alpha, second.beta),
                 std::clamp(first.beta, second.alpha, second.beta));
}

Value drop_lossless_casts(Builder& /*b*/, const Node& cast) {
  const Node* earlier = cast.input(0).produced_by(Op::Cast);
  if (!earlier || earlier->input(0).dtype() != cast.output().dtype()) return {};
  const DType narrow = cast.output().dtype();
  const DType wide = cast.input(0).dtype();
  if (narrow == DType::Bool && is_integer(wide)) return earlier->input(0);
  // These two have more than half of their bits for digits.
  if (is_integer(narrow) && (wide == DType::Float32 || wide == DType::Float64))
    return 2 * bits_of(narrow) <= bits_of(wide) ? earlier->input(0) : Value();
  // An 8-bit float's infinity would saturate on the way back.
  const bool holds = is_float(narrow) ? is_float(wide) && bits_of(narrow) >= 16 : is_integer(wide);
  return holds && bits_of(wide) > bits_of(narrow) ? earlier->input(0) : Value();
}

Value fuse_scale_and_shift(Builder& b, const Node& binary) {
  const bool adds = kind_of(binary) == Add;
  const WithNumber shifted = with_number(binary.output(), adds ? Add : Sub);
  const WithNumber product = with_number(shifted.x, Mul);
  if (!product || !shifted.x.has_one_use()) return {};
  return b.unary(UnaryKind::Affine, product.x, static_cast<float>(product.number),
                 static_cast<float>(adds ? shifted.number : -shifted.number));
}

}  // namespace siskin::rewrites
