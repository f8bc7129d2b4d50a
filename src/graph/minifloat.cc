#include "graph/minifloat.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace siskin {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Layout {
  int mantissa_bits;
  int bias;
  /// The bits of the largest finite number. Infinity, if there is one, comes next.
  uint32_t largest;
  uint32_t nan;
  bool has_infinity;
};

Layout layout_of(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return {10, 15, 0x7BFF, 0x7E00, true};
    case DType::BFloat16:
      return {7, 127, 0x7F7F, 0x7FC0, true};
    case DType::Float8E4M3FN:
      return {3, 7, 0x7E, 0x7F, false};
    case DType::Float8E4M3FNUZ:
      return {3, 8, 0x7F, 0x80, false};
    case DType::Float8E5M2:
      return {2, 15, 0x7B, 0x7E, true};
    case DType::Float8E5M2FNUZ:
      return {2, 16, 0x7F, 0x80, false};
    default:
      return {1, 1, 0x7, 0x8, false};
  }
}

uint32_t sign_bit_of(DType dtype) { return 1U << (bits_of(dtype) - 1); }

/// Where negative zero stands for NaN.
bool lacks_negative_zero(DType dtype) {
  return dtype == DType::Float8E4M3FNUZ || dtype == DType::Float8E5M2FNUZ;
}

/// float8e8m0 holds only powers of two. It rounds up, as block scales must.
uint32_t encode_power_of_two(double value, bool saturate) {
  if (std::isnan(value)) return 0xFF;
  const double size = std::clamp(std::fabs(value), 0x1p-127, 0x1p127);
  if (!saturate && size != std::fabs(value)) return 0xFF;
  const int exponent = std::ilogb(size);
  return static_cast<uint32_t>(exponent + (size > std::ldexp(1.0, exponent) ? 128 : 127));
}

}  // namespace

double decode_minifloat(DType dtype, uint32_t bits) {
  if (dtype == DType::Float8E8M0) {
    return bits == 0xFF ? kNaN : std::ldexp(1.0, static_cast<int>(bits) - 127);
  }
  const Layout layout = layout_of(dtype);
  const uint32_t sign = sign_bit_of(dtype);
  if (bits == sign && lacks_negative_zero(dtype)) return kNaN;
  const uint32_t magnitude = bits & (sign - 1);
  const int exponent = std::max(static_cast<int>(magnitude >> layout.mantissa_bits), 1);
  const uint32_t significand =
      magnitude - (static_cast<uint32_t>(exponent - 1) << layout.mantissa_bits);
  double value = std::ldexp(significand, exponent - layout.bias - layout.mantissa_bits);
  if (magnitude > layout.largest) {
    value = layout.has_infinity && magnitude == layout.largest + 1 ? kInfinity : kNaN;
  }
  return (bits & sign) != 0 ? -value : value;
}

uint32_t encode_minifloat(DType dtype, double value, bool saturate) {
  if (dtype == DType::Float8E8M0) return encode_power_of_two(value, saturate);
  const Layout layout = layout_of(dtype);
  if (std::isnan(value)) return layout.nan;
  const uint32_t sign = std::signbit(value) ? sign_bit_of(dtype) : 0;
  const double size = std::min(std::fabs(value), 1e100);
  const int exponent = std::max(size == 0 ? -1000 : std::ilogb(size), 1 - layout.bias);
  // A significand that rounds up to the next power of two carries into the exponent by itself.
  const auto magnitude =
      static_cast<uint32_t>(std::nearbyint(std::ldexp(size, layout.mantissa_bits - exponent))) +
      (static_cast<uint32_t>(exponent + layout.bias - 1) << layout.mantissa_bits);
  if (magnitude == 0 && lacks_negative_zero(dtype)) return 0;
  if (magnitude <= layout.largest) return sign | magnitude;
  if (dtype == DType::Float4E2M1 || (saturate && bits_of(dtype) == 8)) return sign | layout.largest;
  return sign | (layout.has_infinity ? layout.largest + 1 : layout.nan);
}

}  // namespace siskin
