#include "graph/shapes/numeric.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

void expect_numbers(const Type& type) {
  if (type.dtype == DType::String) invalid_model("expected numbers, but got strings");
  expect_whole_bytes(type);
}

void expect_wide_floats(const Type& type) {
  if (type.dtype != DType::Float32 && type.dtype != DType::Float64) {
    invalid_model("expected floats, but got {}", {to_string(type)});
  }
}

Dim single_integer(const Call& call, size_t index, const char* what) {
  const Type& type = call.input(index);
  expect_index_dtype(type);
  expect_one_element(type, what);
  return type.elements ? type.elements->front() : Dim::unknown();
}

Types cumulative(const Call& call) {
  const Type& x = call.input(0);
  expect_numbers(x);
  const Dim axis = single_integer(call, 1, "the axis");
  if (x.shape && axis.known()) resolve_axis(axis.value(), x.shape->size());
  return one(Type(x.dtype, x.shape));
}

Types overlap_add(const Call& call) {
  const Type& x = call.input(0);
  if (x.dtype != DType::Int64) expect_wide_floats(x);
  const auto& [strides, dilations] = call.attrs<op::OverlapAdd>();
  const size_t count = strides.size();
  if (count == 0 || dilations.size() != count) invalid_model("frames need strides and dilations");
  const Shape shape = shape_of_rank(x, 1 + 2 * count, "the frames");
  Shape result{shape[0]};
  for (size_t i = 0; i < count; ++i) {
    const auto [least, most] = std::minmax(strides[i], dilations[i]);
    if (least < 1 || most > kMaxTensorBytes)
      invalid_model("frames have the stride {} and the dilation {}", {strides[i], dilations[i]});
    const Dim taps = shape[1 + i];
    const Dim frames = shape[1 + count + i];
    result.push_back(taps == 0 || frames == 0 ? 0
                     : taps.known() && frames.known()
                         ? (frames - 1) * strides[i] + (taps - 1) * dilations[i] + 1
                         : Dim::unknown());
  }
  return one(Type(x.dtype, result));
}

Types fft(const Call& call) {
  const Type& x = call.input(0);
  const auto& attrs = call.attrs<op::Fft>();
  expect_wide_floats(x);
  const Dim given_axis = single_integer(call, 1, "the axis");
  if (!x.shape) return one(Type(x.dtype));
  Shape shape = given_axis.known() ? *x.shape : unknown_shape(x.shape->size());
  if (shape.size() < 2 || (shape.back().known() && shape.back() != 1 && shape.back() != 2)) {
    invalid_model("a signal's last axis must have 1 or 2 elements, but it is {}", {to_string(x)});
  }
  const bool to_real = attrs.one_sided && attrs.inverse;
  shape.back() = to_real ? 1 : 2;
  if (!given_axis.known()) return one(Type(x.dtype, shape));
  const size_t axis = resolve_axis(given_axis.value(), shape.size());
  if (axis + 1 == shape.size()) invalid_model("the last axis cannot be transformed");
  const Dim length = call.has(2) ? single_integer(call, 2, "the length")
                     : to_real   ? (shape[axis] - 1) * 2
                                 : shape[axis];
  if (length.known() && length.value() < 1) {
    invalid_model("a transform cannot have the length {}", {length.value()});
  }
  shape[axis] = attrs.one_sided && !to_real ? length / 2 + 1 : length;
  return one(Type(x.dtype, shape));
}

Types det(const Call& call) {
  const Type& x = call.input(0);
  expect_wide_floats(x);
  if (!x.shape) return one(Type(x.dtype));
  Shape shape = *x.shape;
  if (shape.size() < 2 || certainly_differ(shape.back(), shape[shape.size() - 2])) {
    invalid_model("expected square matrices, but got {}", {to_string(x)});
  }
  shape.resize(shape.size() - 2);
  return one(Type(x.dtype, shape));
}

Types random(const Call& call) {
  const DType dtype = call.attrs<op::Random>().dtype;
  if (dtype != DType::Float32 && dtype != DType::Float64) {
    invalid_model("random numbers must be floats");
  }
  return one(Type(dtype, entries_of(call.input(0))));
}

Types bitcast(const Call& call) {
  const Type& x = call.input(0);
  const DType to = call.attrs<op::Bitcast>().to;
  if (!dtype_from_number(static_cast<int64_t>(to)) || bits_of(to) == 0 || bits_of(x.dtype) == 0 ||
      to == DType::String || x.dtype == DType::String || to == DType::Bool) {
    invalid_model("the bits of {} cannot be read as that type", {to_string(x)});
  }
  const auto from_bits = static_cast<int64_t>(bits_of(x.dtype));
  const auto to_bits = static_cast<int64_t>(bits_of(to));
  std::optional<Shape> shape = x.shape;
  if (shape && from_bits > to_bits) shape->push_back(from_bits / to_bits);
  if (shape && from_bits < to_bits) {
    if (shape->empty() || certainly_differ(shape->back(), to_bits / from_bits)) {
      invalid_model("the last axis of {} does not make one {}", {to_string(x), name_of(to)});
    }
    shape->pop_back();
  }
  return one(Type(to, shape));
}

}  // namespace siskin::shapes
