#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/quantization.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

using Pool = op::Pool;

Value slide(Builder& b, const BoundNode& node, Value x) {
  const Ints size{node.integer("filter_height", 0), node.integer("filter_width", 0)};
  return b.add(Pool{node.variant<Pool::Kind>(), size, window_of(node)}, {x});
}

/// Integers without a scale, such as an image's bytes, are computed as floats too.
Value as_real(Builder& b, Value x) {
  return is_integer(x.dtype()) && bits_of(x.dtype()) <= 16 ? b.cast(x, DType::Float32) : x;
}

Value as_input(Builder& b, BoundNode& node, Value y) {
  const DType dtype = node.input(0).dtype();
  return y.dtype() == dtype ? y : quantize(b, y, dtype, {{1}, {0}}, true);
}

Value pool(Builder& b, BoundNode& node) {
  return as_input(b, node, activate(b, node, slide(b, node, as_real(b, node.input(0)))));
}

Value l2_pool(Builder& b, BoundNode& node) {
  return activate(b, node, square_root(b, slide(b, node, node.input(0) * node.input(0))));
}

Value local_response_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t radius = node.integer("radius", 0);
  const Pool window{Pool::Kind::Sum, {2 * radius + 1}, {.pads = {radius, radius}}};
  const Value sums = b.add(window, {b.unsqueeze(flatten(b, x * x, -1), {2})});
  const Value base =
      b.reshape(sums, b.shape_of(x)) * node.number("alpha", 0) + node.number("bias", 0);
  return x * b.binary(BinaryKind::Pow, base, b.scalar(-node.number("beta", 0), x.dtype()));
}

Value resize_bilinear(Builder& b, BoundNode& node) {
  using Coordinates = op::Resize::Coordinates;
  op::Resize attrs{op::Resize::Mode::Linear, Coordinates::Asymmetric};
  attrs.axes = {1, 2};
  if (node.flag("align_corners")) attrs.coordinates = Coordinates::AlignCorners;
  if (node.flag("half_pixel_centers")) attrs.coordinates = Coordinates::HalfPixel;
  return as_input(b, node,
                  b.add(attrs, {as_real(b, node.input(0)), {}, {}, list_input(b, node, 1)}));
}

/// Which element is nearest depends on how float32 rounds, so this takes TFLite's very steps.
Value resize_nearest(Builder& b, BoundNode& node) {
  const bool aligned = node.flag("align_corners");
  const double shift = node.flag("half_pixel_centers") ? 0.5 : 0;
  const Value sizes = list_input(b, node, 1);
  Value x = node.input(0);
  for (const int64_t axis : {2, 1}) {
    const Value size = entry(b, sizes, axis - 1);
    const Value from = b.cast(b.dim_of(x, axis), DType::Float32);
    const Value to = b.cast(size, DType::Float32);
    const Value scale = aligned ? (from - 1) / b.clamp(to - 1, 1, INFINITY) : from / to;
    const Value place = (b.cast(count_to(b, size), DType::Float32) + shift) * scale;
    x = b.gather(x, b.cast(b.min(aligned ? place + 0.5 : place, from - 1), DType::Int32), axis);
  }
  return x;
}

Value reduce_window(Builder& b, BoundNode& node) {
  constexpr std::pair<ReduceKind, BinaryKind> kFunctions[] = {
      {ReduceKind::Sum, BinaryKind::Add}, {ReduceKind::Product, BinaryKind::Mul},
      {ReduceKind::Min, BinaryKind::Min}, {ReduceKind::Max, BinaryKind::Max},
      {ReduceKind::Min, BinaryKind::Min}, {ReduceKind::Max, BinaryKind::Max},
  };
  const auto function = static_cast<uint64_t>(node.integer("reduce_function", 0) - 1);
  if (function >= std::size(kFunctions)) invalid_model("it names no function");
  const Value sizes = list_input(b, node, 2);
  const Value strides = list_input(b, node, 3);
  const Value dilations = list_input(b, node, 4);
  Value x = node.input(0);
  // Each function can take the axes one at a time.
  for (int64_t axis = 0; axis < length_of(node, sizes); ++axis) {
    const Value size = entry(b, sizes, axis);
    const Value dilation = entry(b, dilations, axis);
    const Value room = b.dim_of(x, axis) - (size - 1) * dilation;
    const Value starts = b.add(op::Iota{}, {b.integer(0), room, entry(b, strides, axis)});
    const Value cells = b.unsqueeze(starts, {1}) + count_to(b, size) * dilation;
    x = b.reduce(kFunctions[function].first, b.gather(x, cells, axis), {axis + 1}, false);
  }
  return b.binary(kFunctions[function].second, x, b.reshape(node.input(1), Ints{}));
}

constexpr Operator kTable[] = {
    {"AVERAGE_POOL_2D", pool, Pool::Kind::Average, kReal},
    {"L2_POOL_2D", l2_pool, Pool::Kind::Average, kReal},
    {"LOCAL_RESPONSE_NORMALIZATION", local_response_normalization, kReal},
    {"MAX_POOL_2D", pool, Pool::Kind::Max, kReal},
    {"REDUCE_WINDOW", reduce_window},
    {"RESIZE_BILINEAR", resize_bilinear, kReal},
    {"RESIZE_NEAREST_NEIGHBOR", resize_nearest},
};

}  // namespace

constinit const Operators kWindows = kTable;

}  // namespace siskin::tflite
