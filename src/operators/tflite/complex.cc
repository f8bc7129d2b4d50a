#include "operators/tflite/complex.h"

#include <numbers>

#include "base/error.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

enum Part : uint8_t { kRealPart, kImaginaryPart };

Value part_of(Builder& b, Value z, Part part) {
  if (z.dtype() != DType::UInt64) invalid_model("{} is not complex", {to_string(z.type())});
  return b.gather(b.add(op::Bitcast{DType::Float32}, {z}), b.integer(part), -1);
}

Value from_pairs(Builder& b, Value pairs) { return b.add(op::Bitcast{DType::UInt64}, {pairs}); }

Value from_parts(Builder& b, Value real, Value imaginary) {
  return from_pairs(b, b.concat({b.unsqueeze(real, {-1}), b.unsqueeze(imaginary, {-1})}, -1));
}

Value take_part(Builder& b, BoundNode& node) {
  node.ignore("complex");
  return part_of(b, node.input(0), node.variant<Part>());
}

Value magnitude(Builder& b, BoundNode& node) {
  // The squares of float32 numbers cannot overflow a float64.
  const Value real = b.cast(take_part(b, node), DType::Float64);
  const Value imaginary = b.cast(part_of(b, node.input(0), kImaginaryPart), DType::Float64);
  return b.cast(square_root(b, real * real + imaginary * imaginary), DType::Float32);
}

Value rfft2d(Builder& b, BoundNode& node) {
  node.ignore("complex");
  const Value lengths = list_input(b, node, 1);
  const Value rows = b.add(op::Fft{.one_sided = true},
                           {b.unsqueeze(node.input(0), {-1}), b.integer(-2), entry(b, lengths, 1)});
  return from_pairs(b, b.add(op::Fft{}, {rows, b.integer(-3), entry(b, lengths, 0)}));
}

/// True of -0 too.
Value is_negative(Builder& b, Value x) { return b.less(b.min(x, 1 / x), b.scalar(0, x.dtype())); }

constexpr Operator kTable[] = {
    {"COMPLEX_ABS", magnitude, kRealPart},
    {"IMAG", take_part, kImaginaryPart},
    {"REAL", take_part, kRealPart},
    {"RFFT2D", rfft2d},
};

}  // namespace

Value complex_product(Builder& b, Value x, Value y) {
  const Value p = part_of(b, x, kRealPart);
  const Value q = part_of(b, x, kImaginaryPart);
  const Value r = part_of(b, y, kRealPart);
  const Value s = part_of(b, y, kImaginaryPart);
  return from_parts(b, p * r - q * s, p * s + q * r);
}

Value complex_cast(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  if (x.dtype() == DType::UInt64) {
    if (node.declared_output(0).dtype == DType::UInt64) return x;
    return as_declared(b, node, part_of(b, x, kRealPart));
  }
  return from_parts(b, b.cast(x, DType::Float32),
                    b.broadcast(b.scalar(0, DType::Float32), b.shape_of(x)));
}

Value angle_of(Builder& b, Value x, Value y) {
  const Value across = b.unary(UnaryKind::Abs, x);
  const Value up = b.unary(UnaryKind::Abs, y);
  // Two zeros and two infinities have an angle, though no quotient.
  const Value slope = b.select(b.equal(across, up), b.unary(UnaryKind::Sign, up), up / across);
  const Value acute = b.unary(UnaryKind::Atan, slope);
  const Value angle = b.select(is_negative(b, x), std::numbers::pi - acute, acute);
  return b.select(is_negative(b, y), -angle, angle);
}

constinit const Operators kComplex = kTable;

}  // namespace siskin::tflite
