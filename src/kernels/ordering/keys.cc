#include "kernels/ordering/keys.h"

#include <bit>

namespace siskin {
namespace {

constexpr uint64_t kTopBit = uint64_t{1} << 63;

template <class Bits>
uint64_t at_the_top(Bits bits) {
  return uint64_t{bits} << (64 - 8 * sizeof(Bits));
}

template <class Bits>
void read_integers(const std::byte* data, size_t stride, uint64_t flip, std::span<uint64_t> keys) {
  size_t at = 0;
  for (uint64_t& key : keys) {
    key = at_the_top(reinterpret_cast<const Bits*>(data)[at]) ^ flip;
    at += stride;
  }
}

template <class Float, class Bits>
void read_floats(const std::byte* data, size_t stride, uint64_t flip, std::span<uint64_t> keys) {
  size_t at = 0;
  for (uint64_t& key : keys) {
    const Float x = reinterpret_cast<const Float*>(data)[at] + Float{0};
    const uint64_t bits = at_the_top(std::bit_cast<Bits>(x));
    const auto negative = static_cast<uint64_t>(static_cast<int64_t>(bits) >> 63);
    key = (x != x ? UINT64_MAX : bits ^ (negative | kTopBit)) ^ flip;
    at += stride;
  }
}

}  // namespace

void read_keys(DType dtype, const std::byte* data, size_t first, size_t stride, bool descending,
               std::span<uint64_t> keys) {
  const size_t size = size_of(dtype);
  const auto read = dtype == DType::Float32   ? read_floats<float, uint32_t>
                    : dtype == DType::Float64 ? read_floats<double, uint64_t>
                    : size == 8               ? read_integers<uint64_t>
                    : size == 4               ? read_integers<uint32_t>
                    : size == 2               ? read_integers<uint16_t>
                                              : read_integers<uint8_t>;
  const uint64_t flip = (descending ? UINT64_MAX : 0) ^ (is_signed_integer(dtype) ? kTopBit : 0);
  read(data + first * size, stride, flip, keys);
}

}  // namespace siskin
