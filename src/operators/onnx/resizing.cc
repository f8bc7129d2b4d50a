#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

using Resize = op::Resize;

/// Integers are interpolated as floats that can hold them, and then rounded and saturated.
Value resized(Builder& b, const Resize& attrs, Values operands) {
  const DType dtype = operands[0].dtype();
  if (attrs.mode == Resize::Mode::Nearest || !is_integer(dtype)) return b.add(attrs, operands);
  const auto bits = static_cast<int>(bits_of(dtype));
  const DType wide = bits <= 8 ? DType::Float32 : DType::Float64;
  operands[0] = b.cast(operands[0], wide);
  const double end = std::ldexp(1, is_signed_integer(dtype) ? bits - 1 : bits);
  const Value y = b.max(b.unary(UnaryKind::Round, b.add(attrs, operands)),
                        b.scalar(is_signed_integer(dtype) ? -end : 0, wide));
  return b.cast(b.min(y, b.scalar(end - 1, wide)), dtype);
}

/// Upsample, and Resize in opset 10. The nearest element is the one below on an axis that grows,
/// and the one above on an axis that shrinks.
Value scale_from_corner(Builder& b, const BoundNode& node, Value x, Value scales) {
  Resize attrs{.coordinates = Resize::Coordinates::Asymmetric, .rounding = Resize::Rounding::Floor};
  if (node.choice("mode", "nearest linear bilinear") != 0) attrs.mode = Resize::Mode::Linear;
  const std::optional<Tensor> known = scales.type().constant();
  const bool grows = known && known->count() <= kMaxRank &&
                     std::ranges::all_of(known->to_doubles(), [](double s) { return s >= 1; });
  if (grows || attrs.mode != Resize::Mode::Nearest) return resized(b, attrs, {x, {}, scales});
  const Value one = b.scalar(1, scales.dtype());
  Resize shrink = attrs;
  shrink.rounding = Resize::Rounding::Ceil;
  return b.add(attrs, {b.add(shrink, {x, {}, b.min(scales, one)}), {}, b.max(scales, one)});
}

Value upsample(Builder& b, BoundNode& node) {
  if (node.version() >= 9) return scale_from_corner(b, node, node.input(0), node.input(1));
  const Floats scales =
      node.version() >= 7 || node.has("scales")
          ? node.floats("scales")
          : Floats{1, 1, node.number("height_scale", 0), node.number("width_scale", 0)};
  return scale_from_corner(b, node, node.input(0), float_list(b, scales));
}

Value resize(Builder& b, BoundNode& node) {
  if (node.version() < 11) return scale_from_corner(b, node, node.input(0), node.input(1));
  // Each list of choices is in the order of its enumeration.
  const Resize attrs{
      .mode = static_cast<Resize::Mode>(node.choice("mode", "nearest linear cubic")),
      .coordinates = static_cast<Resize::Coordinates>(
          node.choice("coordinate_transformation_mode",
                      "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
                      "tf_half_pixel_for_nn tf_crop_and_resize")),
      .rounding = static_cast<Resize::Rounding>(
          node.choice("nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil")),
      .aspect = static_cast<Resize::Aspect>(
          node.choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller")),
      .axes = node.ints("axes"),
      .antialias = node.flag("antialias"),
      .exclude_outside = node.flag("exclude_outside"),
      .cubic_a = node.number("cubic_coeff_a", -0.75f),
      .extrapolation = node.number("extrapolation_value", 0),
  };
  Values operands{node.input(0), node.optional_input(1), node.optional_input(2),
                  node.optional_input(3)};
  if (attrs.coordinates != Resize::Coordinates::TfCropAndResize) operands[1] = {};
  return resized(b, attrs, operands);
}

constexpr Operator kTable[] = {
    {"Resize", resize},
    {"Upsample", upsample},
};

}  // namespace

constinit const Operators kResizing = kTable;

}  // namespace siskin::onnx
