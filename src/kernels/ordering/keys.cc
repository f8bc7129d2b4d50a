#include "kernels/ordering/keys.h"

namespace siskin {
namespace {

constexpr uint64_t kTopBit = uint64_t{1} << 63;

template <class Bits>
void read_integers(const std::byte* data, size_t stride, uint64_t flip, std::span<uint64_t> keys) {
  size_t at = 0;
  for (uint64_t& key : keys) {
    key = (uint64_t{reinterpret_cast<const Bits*>(data)[at]} << (64 - 8 * sizeof(Bits))) ^ flip;
    at += stride;
  }
}

template <class Float>
void read_floats(const std::byte* data, size_t stride, uint64_t flip, std::span<uint64_t> keys) {
  size_t at = 0;
  for (uint64_t& key : keys) {
    key = key_of(reinterpret_cast<const Float*>(data)[at]) ^ flip;
    at += stride;
  }
}

}  // namespace

void read_keys(DType dtype, const std::byte* data, size_t first, size_t stride, bool descending,
               std::span<uint64_t> keys) {
  const size_t size = size_of(dtype);
  const auto read = dtype == DType::Float32   ? read_floats<float>
                    : dtype == DType::Float64 ? read_floats<double>
                    : size == 8               ? read_integers<uint64_t>
                    : size == 4               ? read_integers<uint32_t>
                    : size == 2               ? read_integers<uint16_t>
                                              : read_integers<uint8_t>;
  const uint64_t flip = (descending ? UINT64_MAX : 0) ^ (is_signed_integer(dtype) ? kTopBit : 0);
  read(data + first * size, stride, flip, keys);
}

}  // namespace siskin
