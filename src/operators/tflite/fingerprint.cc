#include "operators/tflite/fingerprint.h"

#include "base/error.h"
#include "graph/ops/numeric.h"

namespace siskin::tflite {
namespace {

constexpr uint64_t kPrime1 = 0xB492B66FBE98F273;
constexpr uint64_t kPrime2 = 0x9AE16A3B2F90404F;

Value word(Builder& b, uint64_t bits) {
  const auto element = static_cast<int64_t>(bits);
  return b.constant(Tensor::from_ints(DType::UInt64, {}, {&element, 1}));
}

Value shift_right(Builder& b, Value x, uint64_t places) {
  return b.binary(BinaryKind::ShiftRight, x, word(b, places));
}

Value rotate(Builder& b, Value x, uint64_t places) {
  return shift_right(b, x, places) + x * word(b, uint64_t{1} << (64 - places));
}

Value mix(Builder& b, Value u, Value v, Value factor) {
  for (int round = 0; round < 2; ++round) {
    u = b.binary(BinaryKind::Xor, u, v) * factor;
    u = b.binary(BinaryKind::Xor, u, shift_right(b, u, 47));
  }
  return u * factor;
}

}  // namespace

Value fingerprint(Builder& b, Value keys) {
  const int64_t length = keys.dim(-1).value();
  if (!keys.dim(-1).known() || length < 4 || length > 64) {
    unsupported("a hash of rows that are over 60 bytes long, or of unknown length");
  }
  const int64_t width = length < 8 ? 4 : 8;
  // A negative place counts from the end.
  const auto at = [&](int64_t place) {
    const int64_t start = place < 0 ? length + place : place;
    const op::Bitcast joined{width == 4 ? DType::UInt32 : DType::UInt64};
    return b.cast(b.add(joined, {b.slice(keys, -1, start, start + width)}), DType::UInt64);
  };
  const Value prime = word(b, kPrime2);
  const Value factor = word(b, kPrime2 + 2 * static_cast<uint64_t>(length));
  if (length < 8) return mix(b, at(0) * 8 + static_cast<double>(length), at(-4), factor);
  if (length <= 16) {
    const Value first = at(0) + prime;
    return mix(b, rotate(b, at(-8), 37) * factor + first, (rotate(b, first, 25) + at(-8)) * factor,
               factor);
  }
  Value half;
  const auto mix_four = [&](Value p, Value q, Value r, Value s, Value salt) {
    half = rotate(b, p + q, 43) + rotate(b, r, 30) + s;
    return mix(b, half, p + rotate(b, q + salt, 18) + r, factor);
  };
  const Value first = at(0) * (length <= 32 ? word(b, kPrime1) : prime);
  const Value hash = mix_four(first, at(8), at(-8) * factor, at(-16) * prime, prime);
  if (length <= 32) return hash;
  return mix_four(at(16) * factor, at(24), (half + at(-32)) * factor, (hash + at(-24)) * factor,
                  first);
}

}  // namespace siskin::tflite
