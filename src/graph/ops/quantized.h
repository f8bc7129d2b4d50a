#pragma once

#include "graph/ops.h"

// Quantized numbers: a stored `q` stands for `(q - zero_point) * scale`. Formats lower their
// quantized operators to `Dequantize`, a float formula and `Quantize`; the optimizer turns those
// into the other primitives here.

namespace siskin {

inline bool is_byte_integer(DType dtype) { return dtype == DType::UInt8 || dtype == DType::Int8; }
/// The bounds of `UInt8` and `Int8`.
inline int lowest_byte(DType dtype) { return dtype == DType::Int8 ? -128 : 0; }
inline int highest_byte(DType dtype) { return lowest_byte(dtype) + 255; }

/// What an integer kernel gives. For an 8-bit type it rounds its float32 result to the nearest
/// even, adds the zero point and clamps.
struct IntegerResult {
  DType dtype = DType::Int32;
  int64_t zero_point = 0;
  int64_t low = 0;
  int64_t high = 0;
};
#define SISKIN_RESULT_FIELDS result.dtype, result.zero_point, result.low, result.high

namespace op {

/// (x, scale, zero point?) gives `x / scale + zero point`, rounded and saturated. x and the scale
/// are float32, and the zero point has the type `to`. Each of the two parameters is one number, or
/// a list along `axis`; with a `block` they have x's shape, but for one entry per block on `axis`.
struct Quantize {
  DType to = DType::UInt8;
  int64_t axis = 0;
  int64_t block = 0;
  /// Halves go away from zero, rather than to the even neighbour.
  bool ties_away = false;
  /// See `write_elements`.
  bool saturate = true;
  /// The quotient is rounded to this type first.
  DType precision = DType::Float32;
  SISKIN_OP(Quantize, to, axis, block, ties_away, saturate, precision)
};

/// (q, scale, zero point?) gives float32. The parameters are laid out as `Quantize`'s.
struct Dequantize {
  int64_t axis = 0;
  int64_t block = 0;
  SISKIN_OP(Dequantize, axis, block)
};

/// (x, table[256]), both of 8-bit integers, gives the table's entry for each byte of x.
struct Lookup {
  SISKIN_OP(Lookup)
};

/// (a, b) of 8-bit integers, broadcast. Each has its zero point taken off and is scaled, and the
/// two are added or multiplied.
struct IntegerBinary {
  bool multiplies = false;
  int64_t a_zero_point = 0;
  int64_t b_zero_point = 0;
  float a_scale = 1;
  float b_scale = 1;
  IntegerResult result = {};
  SISKIN_OP(IntegerBinary, multiplies, a_zero_point, b_zero_point, a_scale, b_scale,
            SISKIN_RESULT_FIELDS)
};

/// The operands of `IntegerMatMul` and `IntegerConv`. The first two are 8-bit integers, whose exact
/// product without their zero points is the int32 result. Any other result is that times both
/// float32 scales, plus the float32 bias. All the others are optional, and are one number or a
/// list: the input's with an entry for each row of a matrix, the rest for each output channel.
enum IntegerOperand : uint8_t {
  kInput,
  kWeights,
  kInputZeroPoint,
  kWeightZeroPoint,
  kInputScale,
  kWeightScale,
  kBias,
  kIntegerOperands,
};

/// Shapes as `MatMul`'s.
struct IntegerMatMul {
  bool transpose_b = false;
  IntegerResult result = {};
  SISKIN_OP(IntegerMatMul, transpose_b, SISKIN_RESULT_FIELDS)
};

/// Shapes as `Conv`'s. The padding is the input's zero point.
struct IntegerConv {
  Window window = {};
  int64_t groups = 1;
  IntegerResult result = {};
  SISKIN_OP(IntegerConv, SISKIN_WINDOW_FIELDS, groups, SISKIN_RESULT_FIELDS)
};

}  // namespace op
}  // namespace siskin
