#include "optimize/quantization.h"

#include <algorithm>
#include <cmath>

#include "optimize/patterns.h"

namespace siskin::patterns {

std::optional<Uniform> uniform_of(const Node* node) {
  if (!node) return std::nullopt;
  const bool quantizes = node->op() == Op::Quantize;
  const DType dtype = (quantizes ? node->output() : node->input(0)).dtype();
  const double scale = node->input(1).type().scalar().value_or(0);
  const std::optional<double> zero_point = node->input(2) ? node->input(2).type().scalar() : 0;
  // Quotients of moderate scales stay normal floats.
  if (!is_byte_integer(dtype) || !zero_point || !(scale > 1e-12 && scale < 1e12) ||
      (quantizes && node->attrs<op::Quantize>().precision != DType::Float32)) {
    return std::nullopt;
  }
  return Uniform{dtype, static_cast<float>(scale), static_cast<int64_t>(*zero_point)};
}

const Node* dequantized(Value value) {
  const Node* node = value.produced_by(Op::Dequantize);
  return node && is_byte_integer(node->input(0).dtype()) && node->attrs<op::Dequantize>().block == 0
             ? node
             : nullptr;
}

Rounding rounding_of(const Node& quantize) {
  const std::optional<Uniform> to = uniform_of(&quantize);
  Value x = quantize.input(0);
  if (!to || !x.has_one_use()) return {};
  IntegerResult result{to->dtype, to->zero_point, lowest_byte(to->dtype), highest_byte(to->dtype)};
  if (const Node* clamp = unary(x, UnaryKind::Clamp)) {
    const auto& [kind, low, high] = clamp->attrs<op::Unary>();
    x = clamp->input(0);
    if (!(low <= high) || !x.has_one_use()) return {};
    const auto stored = [&](float bound) {
      const float steps = bound / to->scale;
      const float rounded =
          quantize.attrs<op::Quantize>().ties_away ? std::round(steps) : std::nearbyint(steps);
      return std::clamp(static_cast<int64_t>(std::clamp(rounded, -256.0f, 256.0f)) + to->zero_point,
                        result.low, result.high);
    };
    result = {to->dtype, to->zero_point, stored(low), stored(high)};
  }
  return {x, to->scale, result};
}

}  // namespace siskin::patterns
