#pragma once

#include "graph/builder.h"

// Formulas for quantized numbers that belong to no dialect. A quantized operator is its float
// formula between `dequantize` and `quantize`, and the optimizer moves it onto the integers.

namespace siskin {

/// Stored numbers with their parameters, each one number or a list along `axis`.
struct Quantized {
  Value stored;
  Value scale;
  /// Absent for zero.
  Value zero_point = {};
  int64_t axis = 0;
};

/// Gives float32.
Value dequantize(Builder& b, const Quantized& q);
Value dequantize(Builder& b, Value stored, const Quantization& quantization);
Value quantize(Builder& b, Value x, DType to, const Quantization& quantization,
               bool ties_away = false);

/// How a run chooses parameters that cover the numbers it meets, and zero.
enum class DynamicRange : uint8_t {
  /// uint8, for the whole tensor, as ONNX's DynamicQuantizeLinear.
  Whole,
  /// int8, for each entry of the first axis, as TFLite's hybrid operators: without a zero point,
  /// and with one.
  SymmetricRows,
  AsymmetricRows,
};

Quantized quantize_dynamically(Builder& b, Value x, DynamicRange range = DynamicRange::Whole);

}  // namespace siskin
