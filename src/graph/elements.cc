#include "graph/elements.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "graph/minifloat.h"

namespace siskin {
namespace {

/// What the loops ask of a type, looked up once.
struct Encoding {
  explicit Encoding(DType type)
      : dtype(type), bits(bits_of(type)), floating(is_float(type)), sign(is_signed_integer(type)) {}
  DType dtype;
  size_t bits;
  bool floating;
  bool sign;
};

template <class T>
uint64_t load(const std::byte* data, size_t index) {
  return reinterpret_cast<const T*>(data)[index];
}

template <class T>
void store(std::byte* data, size_t index, uint64_t raw) {
  reinterpret_cast<T*>(data)[index] = static_cast<T>(raw);
}

uint64_t load_raw(size_t bits, const std::byte* data, size_t index) {
  if (bits == 64) return load<uint64_t>(data, index);
  if (bits == 32) return load<uint32_t>(data, index);
  if (bits == 16) return load<uint16_t>(data, index);
  if (bits == 8) return load<uint8_t>(data, index);
  const size_t per_byte = 8 / bits;
  return (load<uint8_t>(data, index / per_byte) >> (index % per_byte * bits)) & ((1U << bits) - 1);
}

void store_raw(size_t bits, std::byte* data, size_t index, uint64_t raw) {
  if (bits == 64) return store<uint64_t>(data, index, raw);
  if (bits == 32) return store<uint32_t>(data, index, raw);
  if (bits == 16) return store<uint16_t>(data, index, raw);
  if (bits == 8) return store<uint8_t>(data, index, raw);
  // Elements are written in order, so the higher bits are cleared: the last byte pads with zeros.
  const size_t per_byte = 8 / bits;
  const size_t shift = index % per_byte * bits;
  const uint64_t earlier = load<uint8_t>(data, index / per_byte) & ((1U << shift) - 1);
  store<uint8_t>(data, index / per_byte, earlier | ((raw & ((1U << bits) - 1)) << shift));
}

int64_t truncate(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return value <= -0x1p63 ? std::numeric_limits<int64_t>::min() : static_cast<int64_t>(value);
}

int64_t decode_integer(const Encoding& e, uint64_t raw) {
  const size_t unused = e.sign ? 64 - e.bits : 0;
  return static_cast<int64_t>(raw << unused) >> unused;
}

double decode(const Encoding& e, uint64_t raw) {
  if (e.dtype == DType::Float32) return std::bit_cast<float>(static_cast<uint32_t>(raw));
  if (e.dtype == DType::Float64) return std::bit_cast<double>(raw);
  if (e.floating) return decode_minifloat(e.dtype, static_cast<uint32_t>(raw));
  return e.sign ? static_cast<double>(decode_integer(e, raw)) : static_cast<double>(raw);
}

uint64_t encode(const Encoding& e, double value, bool saturate) {
  if (e.dtype == DType::Float32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (e.dtype == DType::Float64) return std::bit_cast<uint64_t>(value);
  if (e.floating) return encode_minifloat(e.dtype, value, saturate);
  if (e.dtype == DType::Bool) return value != 0 ? 1 : 0;
  if (e.dtype == DType::UInt64 && value >= 0x1p63) {
    return value < 0x1p64 ? static_cast<uint64_t>(value) : std::numeric_limits<uint64_t>::max();
  }
  return static_cast<uint64_t>(truncate(value));
}

}  // namespace

void read_elements(DType dtype, const std::byte* data, size_t first, std::span<double> into) {
  const Encoding e(dtype);
  for (double& element : into) element = decode(e, load_raw(e.bits, data, first++));
}

void read_elements(DType dtype, const std::byte* data, size_t first, std::span<int64_t> into) {
  const Encoding e(dtype);
  for (int64_t& element : into) {
    const uint64_t raw = load_raw(e.bits, data, first++);
    element = e.floating ? truncate(decode(e, raw)) : decode_integer(e, raw);
  }
}

void write_elements(DType dtype, std::byte* data, size_t first, std::span<const double> from,
                    bool saturate) {
  const Encoding e(dtype);
  for (const double element : from) store_raw(e.bits, data, first++, encode(e, element, saturate));
}

void write_elements(DType dtype, std::byte* data, size_t first, std::span<const int64_t> from) {
  const Encoding e(dtype);
  const bool wraps = is_integer(dtype) || dtype == DType::String;
  for (const int64_t element : from) {
    store_raw(
        e.bits, data, first++,
        wraps ? static_cast<uint64_t>(element) : encode(e, static_cast<double>(element), true));
  }
}

}  // namespace siskin
