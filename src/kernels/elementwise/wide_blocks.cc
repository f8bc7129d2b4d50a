#include "kernels/elementwise/wide_blocks.h"

#include "base/error.h"
#include "kernels/elementwise/scalar_math.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

template <class Stored, class Value = Stored, class Wide>
void widen(const std::byte* data, size_t first, std::span<Wide> into) {
  const Stored* from = reinterpret_cast<const Stored*>(data) + first;
  if constexpr (std::is_same_v<Stored, Wide>) {
    simd::copy_bytes(into.data(), from, into.size_bytes());
  } else {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here.
    for (Wide& element : into) element = static_cast<Value>(*from++);
  }
}

template <class T, class Wide>
void narrow(std::byte* data, size_t first, std::span<const Wide> from) {
  T* to = reinterpret_cast<T*>(data) + first;
  if constexpr (std::is_same_v<T, Wide>) {
    simd::copy_bytes(to, from.data(), from.size_bytes());
  } else {
    for (const Wide element : from) *to++ = static_cast<T>(element);
  }
}

/// For the operations that have vector instructions.
template <class T, class Operation>
void combine_vectors(std::span<T> a, const T* b, Operation operation) {
  using Lane = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  using Pair = Lane __attribute__((vector_size(16)));
  constexpr size_t kStep = 8;
  T* x = a.data();
  for (size_t left = a.size() / kStep; left > 0; --left, x += kStep, b += kStep) {
#pragma unroll
    for (size_t i = 0; i < kStep; i += 2)
      simd::write(x + i, operation(simd::read<Pair>(x + i), simd::read<Pair>(b + i)));
  }
  for (size_t i = 0; i < a.size() % kStep; ++i)
    x[i] = static_cast<T>(operation(static_cast<Lane>(x[i]), static_cast<Lane>(b[i])));
}

uint64_t power(uint64_t base, uint64_t exponent, bool is_signed) {
  // The reciprocal of anything but 1 and -1 truncates to 0.
  if (is_signed && static_cast<int64_t>(exponent) < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

/// `lowest` is that of the type, so 0 if it is unsigned.
uint64_t divide(BinaryKind kind, int64_t a, int64_t b, int64_t lowest) {
  const bool quotient = kind == BinaryKind::Div;
  if (b == 0) run_failed("an integer is divided by zero");
  if (lowest == 0) {
    const auto dividend = static_cast<uint64_t>(a);
    return quotient ? dividend / static_cast<uint64_t>(b) : dividend % static_cast<uint64_t>(b);
  }
  if (quotient) {
    if (a == lowest && b == -1) run_failed("the integer division of {} by -1 overflows", {a});
    return a / b;
  }
  const int64_t rest = b == -1 ? 0 : a % b;
  return kind == BinaryKind::Mod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace

void read_block(DType dtype, const std::byte* data, size_t first, std::span<int64_t> into) {
  if (dtype == DType::Int64) return widen<int64_t>(data, first, into);
  if (dtype == DType::Int32) return widen<int32_t>(data, first, into);
  if (dtype == DType::UInt8) return widen<uint8_t>(data, first, into);
  if (dtype == DType::Int8) return widen<int8_t>(data, first, into);
  if (dtype == DType::Bool) return widen<uint8_t, bool>(data, first, into);
  read_elements(dtype, data, first, into);
}

void write_block(DType dtype, std::byte* data, size_t first, std::span<const int64_t> from) {
  if (dtype == DType::Int64) return narrow<int64_t>(data, first, from);
  if (dtype == DType::Int32) return narrow<int32_t>(data, first, from);
  if (dtype == DType::UInt8 || dtype == DType::Int8) return narrow<uint8_t>(data, first, from);
  if (dtype == DType::Bool) return narrow<bool>(data, first, from);
  if (dtype == DType::Float32) return narrow<float>(data, first, from);
  write_elements(dtype, data, first, from);
}

void read_block(DType dtype, const std::byte* data, size_t first, std::span<double> into) {
  if (dtype == DType::Float64) return widen<double>(data, first, into);
  if (dtype == DType::Float32) return widen<float>(data, first, into);
  read_elements(dtype, data, first, into);
}

void write_block(DType dtype, std::byte* data, size_t first, std::span<const double> from) {
  if (dtype == DType::Float64) return narrow<double>(data, first, from);
  if (dtype == DType::Float32) return narrow<float>(data, first, from);
  write_elements(dtype, data, first, from);
}

int64_t lowest_integer(DType dtype) {
  return is_signed_integer(dtype) ? INT64_MIN >> (64 - bits_of(dtype)) : 0;
}

int64_t highest_integer(DType dtype) {
  if (is_signed_integer(dtype)) return ~lowest_integer(dtype);
  return static_cast<int64_t>(UINT64_MAX >> (64 - bits_of(dtype)));
}

void transform_block(const op::Unary& unary, DType dtype, std::span<int64_t> x) {
  const bool is_signed = is_signed_integer(dtype);
  const UnaryKind kind = unary.kind;
  const int64_t flipped = dtype == DType::Bool ? 1 : -1;
  for (int64_t& element : x) {
    const bool negative = is_signed && element < 0;
    if (kind == UnaryKind::Not) {
      element ^= flipped;
    } else if (kind == UnaryKind::Sign) {
      element = negative ? -1 : element != 0 ? 1 : 0;
    } else if (kind == UnaryKind::Neg || negative) {
      element = static_cast<int64_t>(0 - static_cast<uint64_t>(element));
    }
  }
}

void transform_block(const op::Unary& unary, DType /*dtype*/, std::span<double> x) {
  for (double& element : x) element = evaluate_unary(unary, element);
}

void combine_blocks(BinaryKind kind, DType dtype, std::span<int64_t> a, const int64_t* b) {
  using enum BinaryKind;
  using U = uint64_t;
  const int64_t lowest = lowest_integer(dtype);
  // With the top bit flipped, signed numbers order as unsigned ones do.
  const U sign = lowest < 0 ? U{1} << 63 : 0;
  const auto each = [&](auto operation) {
    for (int64_t& x : a)
      x = static_cast<int64_t>(operation(static_cast<U>(x), static_cast<U>(*b++)));
  };
  // clang-format off
  switch (kind) {
    case Add:       return combine_vectors(a, b, std::plus());
    case Sub:       return combine_vectors(a, b, std::minus());
    case Mul:       return each([](U x, U y) { return x * y; });
    case And:       return each([](U x, U y) { return x & y; });
    case Or:        return each([](U x, U y) { return x | y; });
    case Xor:       return each([](U x, U y) { return x ^ y; });
    case Min:       return each([=](U x, U y) { return (x ^ sign) < (y ^ sign) ? x : y; });
    case Max:       return each([=](U x, U y) { return (x ^ sign) > (y ^ sign) ? x : y; });
    case PRelu:     return each([=](U x, U y) { return (x & sign) != 0 ? x * y : x; });
    case Pow:       return each([=](U x, U y) { return power(x, y, sign != 0); });
    case Div:
    case Mod:
    case Rem:       return each([=](U x, U y) { return divide(kind, x, y, lowest); });
    case ShiftLeft: return each([](U x, U y) { return y < 64 ? x << y : 0; });
    case ShiftRight:
      return each([=](U x, U y) {
        const U fill = (x & sign) != 0 ? UINT64_MAX : 0;
        return y < 64 ? ((x ^ fill) >> y) ^ fill : fill;
      });
  }
  // clang-format on
}

void combine_blocks(BinaryKind kind, DType /*dtype*/, std::span<double> a, const double* b) {
  if (kind == BinaryKind::Add) return combine_vectors(a, b, std::plus());
  if (kind == BinaryKind::Sub) return combine_vectors(a, b, std::minus());
  if (kind == BinaryKind::Mul) return combine_vectors(a, b, std::multiplies());
  if (kind == BinaryKind::Div) return combine_vectors(a, b, std::divides());
  for (double& x : a) x = evaluate_binary(kind, x, *b++);
}

}  // namespace siskin
