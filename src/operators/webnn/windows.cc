#include <cmath>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/webnn/borrowed.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

// Operators on images, which are [N, H, W, C] in between `image_of` and `laid_out`.

namespace siskin::webnn {
namespace {

const std::string& layout_of(const BoundNode& node) {
  return node.text(node.has("layout") ? "layout" : "inputLayout");
}

Value image_of(Builder& b, BoundNode& node) {
  return relayout(b, node.input(0), layout_of(node), "nhwc");
}

Value laid_out(Builder& b, const BoundNode& node, Value image) {
  return relayout(b, image, "nhwc", layout_of(node));
}

const Ints& list_of(const BoundNode& node, const char* attribute, size_t length) {
  const Ints& list = node.ints(attribute);
  if (list.size() != length) invalid_model("{} must have {} numbers", {attribute, length});
  return list;
}

Window window_of(const BoundNode& node) {
  const Ints& pads = list_of(node, "padding", 4);
  return {list_of(node, "strides", 2),
          list_of(node, "dilations", 2),
          {pads[0], pads[2], pads[1], pads[3]}};
}

int64_t known_size(const BoundNode& node, Value image, int64_t axis) {
  if (!image.dim(axis).known()) node.lacks("these options and an open height or width");
  return image.dim(axis).value();
}

Value convolve(Builder& b, BoundNode& node, const Attrs& attrs, std::string_view filter_layout) {
  const Value filter = relayout(b, node.input(1), node.text("filterLayout"), filter_layout);
  return b.add(attrs, {image_of(b, node), filter, node.optional_input(2)});
}

Value conv(Builder& b, BoundNode& node) {
  const op::Conv attrs{window_of(node), node.integer("groups", 1)};
  return laid_out(b, node, convolve(b, node, attrs, "ohwi"));
}

Value conv_transpose(Builder& b, BoundNode& node) {
  op::ConvTranspose attrs{window_of(node), node.integer("groups", 1)};
  Ints extra = list_of(node, "outputPadding", 2);
  const Value least = node.has("outputSizes") ? convolve(b, node, attrs, "ihwo") : Value();
  for (size_t i = 0; i < 2; ++i) {
    if (least) {
      const int64_t size = known_size(node, least, static_cast<int64_t>(i) + 1);
      extra[i] = checked_add(list_of(node, "outputSizes", 2)[i], -size);
    }
    if (extra[i] < 0 || extra[i] >= attrs.window.strides[i]) {
      invalid_model("{} must add less than a stride", {least ? "outputSizes" : "outputPadding"});
    }
  }
  attrs.output_padding = extra;
  // It was there only for its shape.
  if (least) least.region().erase(*least.producer());
  return laid_out(b, node, convolve(b, node, attrs, "ihwo"));
}

/// WebNN's ceiling counts a last window that lies wholly in the padding, and gives 0 for it.
Value pool_rounding_up(Builder& b, const BoundNode& node, op::Pool attrs, Value x) {
  attrs.ceil_mode = true;
  Value y = b.add(attrs, {x});
  const Window& window = attrs.window;
  Values growth{b.ints({0, 0})};
  for (size_t i = 0; i < 2; ++i) {
    const auto axis = static_cast<int64_t>(i) + 1;
    const int64_t extent = checked_multiply(attrs.size[i] - 1, window.dilations[i]) + 1;
    const Value stride = b.integer(window.strides[i]);
    const Value slack = b.dim_of(x, axis) + b.integer(window.pads[i] + window.pads[i + 2] - extent);
    Value size = (slack + stride - 1) / stride + 1;
    if (node.has("outputSizes")) {
      const Value given = b.ints({list_of(node, "outputSizes", 2)[i]});
      y = ensure(b, y, b.equal((given - size) * (given - slack / stride - 1), b.integer(0)),
                 "outputSizes must be the number of windows, rounded down or up");
      size = given;
    }
    growth.push_back(size - b.dim_of(y, axis));
  }
  return b.add(op::Pad{}, {y, b.concat(growth, 0), {}, b.ints({1, 2})});
}

Value pool(Builder& b, BoundNode& node) {
  using enum op::Pool::Kind;
  op::Pool attrs{node.variant<op::Pool::Kind>(), {}, window_of(node)};
  const bool rounds_up = node.choice("outputShapeRounding", "floor ceil") == 1;
  Value x = image_of(b, node);
  const DType dtype = x.dtype();
  if (!is_float(dtype) && bits_of(dtype) == 64) node.lacks("64-bit integers");
  if (!is_float(dtype)) x = b.cast(x, bits_of(dtype) < 32 ? DType::Float32 : DType::Float64);
  if (attrs.kind == Sum) x = x * x;
  const bool is_plain = attrs.window.pads == Ints(4) && attrs.window.dilations == Ints{1, 1};
  if (!node.has("windowDimensions") && !node.has("outputSizes") && is_plain) {
    const ReduceKind kind = attrs.kind == Max ? ReduceKind::Max : ReduceKind::Mean;
    x = b.reduce(attrs.kind == Sum ? ReduceKind::Sum : kind, x, {1, 2});
  } else {
    attrs.size = node.has("windowDimensions")
                     ? list_of(node, "windowDimensions", 2)
                     : Ints{known_size(node, x, 1), known_size(node, x, 2)};
    x = rounds_up || node.has("outputSizes") ? pool_rounding_up(b, node, attrs, x)
                                             : b.add(attrs, {x});
  }
  return laid_out(b, node, attrs.kind == Sum ? square_root(b, x) : b.cast(x, dtype));
}

/// Rounds down, and keeps the result known at load wherever it can be.
Value scaled_size(Builder& b, Value x, int64_t axis, float scale) {
  if (const Dim size = x.dim(axis); size.known()) {
    const float scaled = std::floor(static_cast<float>(size.value()) * scale);
    if (!(scaled >= 1)) invalid_model("a scale leaves nothing of axis {}", {axis});
    return b.unsqueeze(b.scalar(scaled, DType::Int64), {0});
  }
  if (scale == std::floor(scale)) return b.dim_of(x, axis) * scale;
  return b.cast(b.cast(b.dim_of(x, axis), DType::Float32) * scale, DType::Int64);
}

Value resample(Builder& b, BoundNode& node) {
  using Resize = op::Resize;
  const Value x = node.input(0);
  Resize attrs{.mode = static_cast<Resize::Mode>(node.choice("mode", "nearest-neighbor linear")),
               .axes = list_of(node, "axes", 2)};
  if (const size_t place = node.choice("coordinates", "half-pixel align-corners asymmetric")) {
    attrs.coordinates =
        place == 1 ? Resize::Coordinates::AlignCorners : Resize::Coordinates::Asymmetric;
    attrs.rounding = place == 1 ? Resize::Rounding::PreferCeil : Resize::Rounding::Floor;
  }
  const Value wide = is_float(x.dtype()) ? x : b.cast(x, DType::Float32);
  const Floats& scales = node.floats("scales");
  if (scales.size() != 2) invalid_model("scales must have 2 numbers");
  // The coordinates follow from the sizes, and not from the scales.
  const Value sizes = node.has("sizes") ? b.ints(list_of(node, "sizes", 2))
                                        : b.concat({scaled_size(b, x, attrs.axes[0], scales[0]),
                                                    scaled_size(b, x, attrs.axes[1], scales[1])},
                                                   0);
  const Value y = b.add(attrs, {wide, {}, {}, sizes});
  return wide == x ? y : b.cast(b.unary(UnaryKind::Round, y), x.dtype());
}

enum class Blocks : uint8_t { SpaceToDepth, DepthToSpace, SpaceToBatch, BatchToSpace };

Value move_blocks(Builder& b, BoundNode& node) {
  constexpr const char* kNames[] = {"SPACE_TO_DEPTH", "DEPTH_TO_SPACE", "SPACE_TO_BATCH_ND",
                                    "BATCH_TO_SPACE_ND"};
  const auto blocks = node.variant<Blocks>();
  Values operands{image_of(b, node)};
  if (blocks >= Blocks::SpaceToBatch) {
    const Ints& edges = list_of(node, blocks == Blocks::SpaceToBatch ? "padding" : "crops", 4);
    operands.push_back(b.ints(list_of(node, "blockShape", 2)));
    operands.push_back(b.constant(Tensor::from_ints(DType::Int64, {2, 2}, edges)));
  }
  return laid_out(b, node, Borrowed(node, kNames[static_cast<size_t>(blocks)]).lower(b, operands));
}

Value detection_post_process(Builder& b, BoundNode& node) {
  const Value boxes = node.input(0);
  const Dim count = boxes.dim(1);
  const Values operands{ensure_shape(b, boxes, {1, count, 4}, "boxEncodings"),
                        ensure_shape(b, node.input(1), {1, count, Dim::unknown()}, "scores"),
                        ensure_shape(b, node.input(2), {count, 4}, "anchors")};
  return node.set_outputs(Borrowed(node, "TFLite_Detection_PostProcess").lower_all(b, operands, 4));
}

constexpr Operator kTable[] = {
    {"averagePool2d", pool, op::Pool::Kind::Average, Operator::Widened},
    {"batchToSpace", move_blocks, Blocks::BatchToSpace},
    {"conv2d", conv, Operator::Widened},
    {"convTranspose2d", conv_transpose, Operator::Widened},
    {"depthToSpace", move_blocks, Blocks::DepthToSpace},
    {"detectionPostProcess", detection_post_process},
    {"l2Pool2d", pool, op::Pool::Kind::Sum, Operator::Widened},
    {"maxPool2d", pool, op::Pool::Kind::Max, Operator::Widened},
    {"resample2d", resample, Operator::Widened},
    {"spaceToBatch", move_blocks, Blocks::SpaceToBatch},
    {"spaceToDepth", move_blocks, Blocks::SpaceToDepth},
};

}  // namespace

constinit const Operators kWindows = kTable;

}  // namespace siskin::webnn
