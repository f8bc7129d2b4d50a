#include "graph/dtype.h"

#include <array>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {
namespace {

enum class Family : uint8_t { None, Float, Signed, Unsigned, Other };
using enum Family;

struct Traits {
  const char* name = "undefined";
  uint8_t bits = 0;
  Family family = None;
};

constexpr auto kTraits = std::to_array<Traits>({
    {},
    {"float32", 32, Float},
    {"uint8", 8, Unsigned},
    {"int8", 8, Signed},
    {"uint16", 16, Unsigned},
    {"int16", 16, Signed},
    {"int32", 32, Signed},
    {"int64", 64, Signed},
    {"string", 32, Other},
    {"bool", 8, Other},
    {"float16", 16, Float},
    {"float64", 64, Float},
    {"uint32", 32, Unsigned},
    {"uint64", 64, Unsigned},
    {},
    {},
    {"bfloat16", 16, Float},
    {"float8e4m3fn", 8, Float},
    {"float8e4m3fnuz", 8, Float},
    {"float8e5m2", 8, Float},
    {"float8e5m2fnuz", 8, Float},
    {"uint4", 4, Unsigned},
    {"int4", 4, Signed},
    {"float4e2m1", 4, Float},
    {"float8e8m0", 8, Float},
    {"uint2", 2, Unsigned},
    {"int2", 2, Signed},
});

const Traits& traits(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  return kTraits[index < kTraits.size() ? index : 0];
}

}  // namespace

std::optional<DType> dtype_from_number(int64_t number) {
  const auto dtype = static_cast<DType>(number);
  if (static_cast<int64_t>(dtype) != number || traits(dtype).family == None) return std::nullopt;
  return dtype;
}

const char* name_of(DType dtype) { return traits(dtype).name; }
size_t bits_of(DType dtype) { return traits(dtype).bits; }
bool is_float(DType dtype) { return traits(dtype).family == Float; }
bool is_signed_integer(DType dtype) { return traits(dtype).family == Signed; }
bool is_unsigned_integer(DType dtype) { return traits(dtype).family == Unsigned; }

size_t byte_size(DType dtype, int64_t count) {
  const auto bits = static_cast<int64_t>(bits_of(dtype));
  if (count < 0 || count > kMaxTensorBytes || count * bits / 8 > kMaxTensorBytes) {
    fail(ErrorCode::LimitExceeded, "a tensor of {} {} elements is past the limit of 2 GB",
         {count, name_of(dtype)});
  }
  return static_cast<size_t>((count * bits + 7) / 8);
}

}  // namespace siskin
