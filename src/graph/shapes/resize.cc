#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "graph/shapes/rules.h"

namespace siskin {
namespace {

constexpr size_t kRegion = 1;
constexpr size_t kScales = 2;
constexpr size_t kSizes = 3;

bool is_given(const Call& call, size_t index) {
  return call.has(index) && call.input(index).count() != 0;
}

void expect_length(const Call& call, size_t index, size_t length) {
  const auto expected = static_cast<int64_t>(length);
  if (call.input(index).count().value_or(expected) != expected) {
    invalid_model("a resize needs {} numbers, but got {}", {length, to_string(call.input(index))});
  }
}

std::optional<std::vector<double>> numbers_of(const Call& call, size_t index, size_t length) {
  expect_length(call, index, length);
  const std::optional<Tensor> tensor = call.input(index).constant();
  return tensor ? std::optional(tensor->to_doubles()) : std::nullopt;
}

int64_t to_length(double length) {
  if (!(length >= 0 && length <= kMaxTensorBytes))
    invalid_model("a resize has a scale out of range");
  return static_cast<int64_t>(length);
}

void apply_scales(const Call& call, const Shape& shape, std::vector<ResizeAxis>& axes) {
  const auto scales = numbers_of(call, kScales, axes.size());
  for (size_t i = 0; scales && i < axes.size(); ++i) {
    ResizeAxis& along = axes[i];
    const Dim input = shape[along.axis];
    along.scale = (*scales)[i];
    along.has_rounded_scale = true;
    if (!(along.scale > 0)) invalid_model("a resize has a scale that is not positive");
    if (input.known()) {
      // In float32, where 10 x 0.7f is 7 as its author meant, and as onnxruntime has it.
      along.output =
          to_length(static_cast<float>(static_cast<double>(input.value()) * along.scale));
    }
    if (along.scale == std::floor(along.scale)) along.output = input * to_length(along.scale);
  }
}

void apply_sizes(const Call& call, const Shape& shape, std::vector<ResizeAxis>& axes) {
  expect_length(call, kSizes, axes.size());
  const std::optional<Shape> sizes = shapes::entries_of(call.input(kSizes));
  if (!sizes) return;
  const auto aspect = call.attrs<op::Resize>().aspect;
  const bool keeps_aspect = aspect != op::Resize::Aspect::Stretch;
  std::optional<double> common;
  for (size_t i = 0; i < axes.size(); ++i) {
    ResizeAxis& along = axes[i];
    const Dim input = shape[along.axis];
    const Dim output = (*sizes)[i];
    if (!keeps_aspect) along.output = output;
    if (!input.known() || !output.known()) {
      if (keeps_aspect) return;
      continue;
    }
    if (input == 0 && output != 0) invalid_model("cannot resize the empty {}", {to_string(shape)});
    along.scale =
        input == 0 ? 1 : static_cast<double>(output.value()) / static_cast<double>(input.value());
    if (!common || (along.scale < *common) == (aspect == op::Resize::Aspect::NotLarger))
      common = along.scale;
  }
  if (!keeps_aspect) return;
  for (ResizeAxis& along : axes) {
    along.scale = *common;
    along.output = to_length(along.scale * static_cast<double>(shape[along.axis].value()) + 0.5);
  }
}

}  // namespace

std::optional<std::vector<ResizeAxis>> resize_axes(const Call& resize) {
  const auto& attrs = resize.attrs<op::Resize>();
  const std::optional<Shape>& shape = resize.input(0).shape;
  if (!shape) return std::nullopt;
  std::vector<ResizeAxis> axes;
  for (const size_t axis : resolve_axes(
           attrs.axes.empty() ? count_from(0, std::ssize(*shape)) : attrs.axes, shape->size())) {
    axes.push_back({axis, Dim::unknown(), 1, 0, 1});
  }
  if (attrs.coordinates == op::Resize::Coordinates::TfCropAndResize && is_given(resize, kRegion)) {
    const auto region = numbers_of(resize, kRegion, 2 * axes.size());
    for (size_t i = 0; region && i < axes.size(); ++i) {
      axes[i].region_start = (*region)[i];
      axes[i].region_end = (*region)[axes.size() + i];
    }
  }
  const bool scales = is_given(resize, kScales);
  const bool sizes = is_given(resize, kSizes);
  if (scales && sizes && !(resize.input(kScales).count() && resize.input(kSizes).count()))
    return axes;
  if (scales == sizes) invalid_model("a resize needs either scales or sizes");
  (scales ? apply_scales : apply_sizes)(resize, *shape, axes);
  return axes;
}

Types shapes::resize(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  if (call.attrs<op::Resize>().mode != op::Resize::Mode::Nearest && x.dtype != DType::Float32 &&
      x.dtype != DType::Float64) {
    unsupported("an interpolating resize of {}", {name_of(x.dtype)});
  }
  Type result = x.with_shape(x.shape);
  for (const ResizeAxis& along : resize_axes(call).value_or(std::vector<ResizeAxis>())) {
    (*result.shape)[along.axis] = along.output;
  }
  return one(std::move(result));
}

}  // namespace siskin
