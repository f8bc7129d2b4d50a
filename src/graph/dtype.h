#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace siskin {

/// Element types, numbered as ONNX numbers them.
enum class DType : uint8_t {
  Undefined = 0,
  Float32 = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  UInt32 = 12,
  UInt64 = 13,
  BFloat16 = 16,
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  UInt4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  UInt2 = 25,
  Int2 = 26,
};

std::optional<DType> dtype_from_number(int64_t number);
/// The name in the public API, such as "float32".
const char* name_of(DType dtype);
size_t bits_of(DType dtype);
/// Zero for the types that are narrower than a byte.
inline size_t size_of(DType dtype) { return bits_of(dtype) / 8; }

bool is_float(DType dtype);
bool is_signed_integer(DType dtype);
bool is_unsigned_integer(DType dtype);
inline bool is_integer(DType dtype) {
  return is_signed_integer(dtype) || is_unsigned_integer(dtype);
}
/// Stored in fewer bits than float32, and computed as float32.
inline bool is_narrow_float(DType dtype) { return is_float(dtype) && bits_of(dtype) < 32; }

/// The bytes that `count` elements take. Fails with `LimitExceeded` past the tensor size limit.
size_t byte_size(DType dtype, int64_t count);

}  // namespace siskin
