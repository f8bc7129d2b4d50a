#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "graph/ops/quantized.h"
#include "graph/shapes/geometry.h"
#include "graph/shapes/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin {
namespace {

constexpr size_t kMaxSpatialAxes = 3;

/// An attribute's list, checked, or `neutral` throughout if it is empty.
Ints per_axis(const Ints& given, size_t count, int64_t neutral, const char* what) {
  if (given.empty()) return Ints(count, neutral);  // NOLINT(modernize-return-braced-init-list)
  const auto in_range = [&](int64_t entry) { return entry >= neutral && entry <= kMaxTensorBytes; };
  if (given.size() != count || !std::ranges::all_of(given, in_range)) {
    invalid_model("the {} {} are not {} numbers of at least {}",
                  {what, to_string(given), count, neutral});
  }
  return given;
}

Dim extent_of(const WindowAxis& axis) { return (axis.kernel - 1) * axis.dilation + 1; }

void share_padding(WindowAxis& axis, Dim total, bool more_after) {
  const Dim half = total / 2;
  axis.pad_before = more_after ? half : total - half;
  axis.pad_after = total - axis.pad_before;
}

void slide(WindowAxis& axis, AutoPad auto_pad, bool ceil_mode) {
  if (auto_pad != AutoPad::Explicit) {
    axis.output = (axis.input + (axis.stride - 1)) / axis.stride;
    // With stride 1 the padding does not depend on the input, which may be a symbol.
    const Dim overhang = axis.stride == 1 ? -1 : (axis.output - 1) * axis.stride - axis.input;
    Dim total = overhang + extent_of(axis);
    if (total.known()) total = std::max<int64_t>(total.value(), 0);
    share_padding(axis, total, auto_pad == AutoPad::SameUpper);
    return;
  }
  // The constants are summed first, so that a window which keeps the size keeps the symbol.
  const Dim slack = axis.pad_before + axis.pad_after - extent_of(axis) + axis.stride;
  axis.output = (axis.input + (slack + (ceil_mode ? axis.stride - 1 : 0))) / axis.stride;
  if (!axis.output.known()) {
    if (ceil_mode) axis.output = Dim::derived('c', axis.output, axis.input + axis.pad_before);
    return;
  }
  // The last window must start inside the input or the padding before it.
  if (ceil_mode &&
      ((axis.output - 1) * axis.stride).value() >= (axis.input + axis.pad_before).value()) {
    axis.output = axis.output - 1;
  }
  if (axis.output.value() <= 0 && axis.input != 0) {
    invalid_model("a window of {} does not fit an input of {}",
                  {extent_of(axis).value(), axis.input.value()});
  }
  axis.output = std::max<int64_t>(axis.output.value(), 0);
}

void spread(std::vector<WindowAxis>& axes, const op::ConvTranspose& attrs) {
  const Ints extra = per_axis(attrs.output_padding, axes.size(), 0, "output pads");
  const Ints sizes = per_axis(attrs.output_size, axes.size(), 0, "output sizes");
  for (size_t i = 0; i < axes.size(); ++i) {
    WindowAxis& axis = axes[i];
    const Dim full = (axis.input - 1) * axis.stride + extent_of(axis) + extra[i];
    if (attrs.output_size.empty() && attrs.window.auto_pad == AutoPad::Explicit) {
      axis.output = full - (axis.pad_before + axis.pad_after);
      continue;
    }
    axis.output = attrs.output_size.empty() ? axis.input * axis.stride : sizes[i];
    // A result that is larger than the windows reach grows at its end.
    Dim total = full - axis.output;
    if (total.known()) total = std::max<int64_t>(total.value(), 0);
    share_padding(axis, total, attrs.window.auto_pad == AutoPad::SameUpper);
  }
}

std::optional<Shape> kernel_of(const Call& call) {
  if (call.op() == Op::Pool) return to_shape(call.attrs<op::Pool>().size);
  const std::optional<Shape>& weights = call.input(1).shape;
  const std::optional<Shape>& shape = weights ? weights : call.input(0).shape;
  if (!shape) return std::nullopt;
  if (shape->size() < 3)
    invalid_model("a convolution cannot take the shape {}", {to_string(*shape)});
  return weights ? Shape(weights->begin() + 1, weights->end() - 1)
                 : unknown_shape(shape->size() - 2);
}

const Window& window_of(const Call& call) {
  if (call.op() == Op::Pool) return call.attrs<op::Pool>().window;
  if (call.op() == Op::Conv) return call.attrs<op::Conv>().window;
  if (call.op() == Op::IntegerConv) return call.attrs<op::IntegerConv>().window;
  return call.attrs<op::ConvTranspose>().window;
}

/// [N, outputs..., C], where `channels` maps the input's C and the weights' shape to the result's.
Types windowed(const Call& call, DType dtype, FunctionRef<Dim(Dim, size_t)> channels) {
  const auto axes = window_axes(call);
  if (!axes) return shapes::one(Type(dtype));
  Shape shape = shapes::shape_of_rank(call.input(0), axes->size() + 2, "the input");
  for (size_t i = 0; i < axes->size(); ++i) shape[i + 1] = (*axes)[i].output;
  shape.back() = channels(shape.back(), shape.size());
  return shapes::one(Type(dtype, shape));
}

Types convolved(const Call& call, int64_t groups) {
  shapes::expect_wide_floats(call.input(0));
  shapes::expect_same_dtype(call.input(0), call.input(1));
  return windowed(call, call.input(0).dtype, [&](Dim channels, size_t rank) {
    const Shape weights = shapes::shape_of_rank(call.input(1), rank, "the weights");
    if (groups < 1 || (weights.front().known() && weights.front().value() % groups != 0)) {
      invalid_model("the weights {} do not divide into {} groups", {to_string(weights), groups});
    }
    Dim from = weights.back() * groups;
    Dim to = weights.front();
    if (call.op() == Op::ConvTranspose) std::swap(from, to);
    shapes::unify(channels, from, "the channels of the input and of the weights");
    shapes::expect_operand(call, 2, {to}, "the bias");
    return to;
  });
}

}  // namespace

std::optional<std::vector<WindowAxis>> window_axes(const Call& call) {
  const std::optional<Shape> kernel = kernel_of(call);
  if (!kernel) return std::nullopt;
  const size_t count = kernel->size();
  if (count == 0 || count > kMaxSpatialAxes) unsupported("a window over {} axes", {count});
  const Shape input = shapes::shape_of_rank(call.input(0), count + 2, "the input");
  const Window& window = window_of(call);
  const Ints strides = per_axis(window.strides, count, 1, "strides");
  const Ints dilations = per_axis(window.dilations, count, 1, "dilations");
  const Ints pads = per_axis(window.pads, 2 * count, 0, "pads");
  std::vector<WindowAxis> axes;
  for (size_t i = 0; i < count; ++i) {
    const Dim size = (*kernel)[i];
    if (size.known() && size.value() < 1)
      invalid_model("a window has the size {}", {to_string(*kernel)});
    WindowAxis& axis = axes.emplace_back(
        WindowAxis{input[i + 1], 0, size, strides[i], dilations[i], pads[i], pads[count + i]});
    // Kernels compute positions in 32 bits.
    const Dim reach = axis.input + axis.pad_before + axis.pad_after + extent_of(axis) + axis.stride;
    if (reach.known() && reach.value() > kMaxTensorBytes) {
      fail(ErrorCode::LimitExceeded, "a window reaches over {} elements", {reach.value()});
    }
    if (call.op() != Op::ConvTranspose) {
      slide(axis, window.auto_pad, call.op() == Op::Pool && call.attrs<op::Pool>().ceil_mode);
    }
  }
  if (call.op() == Op::ConvTranspose) spread(axes, call.attrs<op::ConvTranspose>());
  return axes;
}

namespace shapes {

Types conv(const Call& call) { return convolved(call, call.attrs<op::Conv>().groups); }

Types conv_transpose(const Call& call) {
  return convolved(call, call.attrs<op::ConvTranspose>().groups);
}

Types pool(const Call& call) {
  const DType dtype = call.input(0).dtype;
  const bool takes_bytes = call.attrs<op::Pool>().kind == op::Pool::Kind::Max;
  if (dtype != DType::Float32 && dtype != DType::Float64 &&
      !(takes_bytes && is_byte_integer(dtype)))
    unsupported("Pool of {}", {name_of(dtype)});
  const bool places = call.attrs<op::Pool>().kind == op::Pool::Kind::ArgMax;
  return windowed(call, places ? DType::Int64 : call.input(0).dtype,
                  [](Dim channels, size_t /*rank*/) { return channels; });
}

}  // namespace shapes
}  // namespace siskin
