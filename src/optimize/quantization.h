#pragma once

#include <optional>

#include "graph/builder.h"
#include "graph/ops/quantized.h"

// What the rewrites of quantized graphs match with.

namespace siskin::patterns {

/// One constant, positive scale and one zero point for a whole tensor of 8-bit integers.
struct Uniform {
  DType dtype;
  float scale;
  int64_t zero_point;
  friend bool operator==(const Uniform&, const Uniform&) = default;
};
/// Of a `Quantize` or a `Dequantize`, which may be null.
std::optional<Uniform> uniform_of(const Node* node);

/// The `Dequantize` of 8-bit integers, without blocks, that makes a value.
const Node* dequantized(Value value);
inline bool is_per_tensor(const Node& conversion) {
  return conversion.input(1).type().count() == 1;
}

/// A `Quantize`, with the clamp before it, as the end of an integer kernel.
struct Rounding {
  /// What is rounded, which has no other use. Absent if nothing matches.
  Value x;
  float scale = 1;
  IntegerResult result;
};
Rounding rounding_of(const Node& quantize);

}  // namespace siskin::patterns
