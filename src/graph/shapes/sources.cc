#include <cmath>

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

int64_t integer_steps(int64_t start, int64_t limit, int64_t step) {
  if (step > 0 ? limit <= start : limit >= start) return 0;
  // Unsigned, because the distance may not fit int64.
  const auto from = static_cast<uint64_t>(start);
  const auto to = static_cast<uint64_t>(limit);
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t steps = step > 0 ? divide_up(to - from, stride) : divide_up(from - to, 0 - stride);
  return static_cast<int64_t>(std::min<uint64_t>(steps, INT64_MAX));
}

}  // namespace

Types yield(const Call& /*call*/) { return {}; }

Types constant(const Call& /*call*/) { invalid_model("a constant has no contents"); }

Types dim_values(const Call& call) {
  const std::optional<Shape>& shape = call.input(0).shape;
  Type result(DType::Int64, Shape{shape ? static_cast<int64_t>(shape->size()) : Dim::unknown()});
  result.elements = shape;
  return one(std::move(result));
}

Types iota(const Call& call) {
  const DType dtype = call.input(0).dtype;
  for (size_t i = 0; i < 3; ++i) {
    expect_same_dtype(call.input(0), call.input(i));
    expect_one_element(call.input(i), "a bound or step of a range");
  }
  const auto start = call.input(0).scalar();
  const auto limit = call.input(1).scalar();
  const auto step = call.input(2).scalar();
  if (step == 0) invalid_model("a range has the step 0");
  if (!start || !limit || !step) return one(Type(dtype, unknown_shape(1)));
  if (is_integer(dtype)) {
    const auto bound = [&](size_t i) { return call.input(i).constant()->to_ints()[0]; };
    return one(Type(dtype, Shape{integer_steps(bound(0), bound(1), bound(2))}));
  }
  const double steps = std::ceil((*limit - *start) / *step);
  if (!(steps < 0x1p62)) invalid_model("a range has no end");
  return one(Type(dtype, Shape{static_cast<int64_t>(std::max(steps, 0.0))}));
}

}  // namespace siskin::shapes
