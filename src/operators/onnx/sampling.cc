#include "graph/ops/sampling.h"

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/spatial_attributes.h"

namespace siskin::onnx {
namespace {

using Sample = op::Sample;
using RoiPool = op::RoiPool;

Value grid_sample(Builder& b, BoundNode& node) {
  // The choices are in the order of their enumerations. Opset 20 renamed two modes.
  const Sample attrs{
      static_cast<Sample::Mode>(
          node.choice("mode", "linear nearest cubic bilinear nearest bicubic") % 3),
      static_cast<Sample::Outside>(node.choice("padding_mode", "zeros border reflection")),
      node.flag("align_corners") ? Sample::Coordinates::Centers : Sample::Coordinates::Edges};
  const Value x = node.input(0);
  const Value grid = node.input(1);
  const DType common = x.dtype() == DType::Float32 || is_narrow_float(x.dtype())
                           ? widen(b, grid).dtype()
                           : DType::Float64;
  return b.cast(b.add(attrs, {b.cast(x, common), b.cast(grid, common)}), x.dtype());
}

Value affine_grid(Builder& b, BoundNode& node) {
  const Value theta = node.input(0);
  const Value size = node.input(1);
  const Dim axes = theta.dim(1).known() ? theta.dim(1) : size.dim(0) - 2;
  if (!axes.known()) node.lacks("an unknown number of axes");
  const int64_t count = axes.value();
  if (count != 2 && count != 3) invalid_model("a grid cannot have {} axes", {count});
  const Value matrices = b.unsqueeze(
      b.reshape(theta, b.concat({b.slice(size, 0, 0, 1), b.ints({count, count + 1})}, 0)),
      count_from(1, count + 1));
  const bool align_corners = node.flag("align_corners");
  Value grid = b.gather(matrices, b.integer(count), -1);
  for (int64_t column = count; column-- > 0;) {
    const Value length = b.gather(size, b.integer(count + 1 - column));
    const Value twice_from_middle = count_to(b, length) * 2 - (length - 1);
    const Value span = align_corners ? b.max(length - 1, b.integer(1)) : length;
    const Value place = b.cast(twice_from_middle, theta.dtype()) / b.cast(span, theta.dtype());
    grid = grid + b.unsqueeze(place, count_from(1, column + 2)) *
                      b.gather(matrices, b.integer(column), -1);
  }
  return grid;
}

Value roi_align(Builder& b, BoundNode& node) {
  const RoiPool attrs{
      .kind = static_cast<RoiPool::Kind>(node.choice("mode", "avg max")),
      .height = node.integer("output_height", 1),
      .width = node.integer("output_width", 1),
      .samples = node.integer("sampling_ratio", 0),
      .scale = node.number("spatial_scale", 1),
      .half_pixel = node.choice("coordinate_transformation_mode", "half_pixel output_half_pixel",
                                node.version() < 16 ? 1 : 0) == 0,
  };
  return b.add(attrs, node.inputs_from(0));
}

Value max_roi_pool(Builder& b, BoundNode& node) {
  const Ints& bins = node.ints("pooled_shape");
  if (bins.size() != 2) invalid_model("its pooled_shape is {}", {to_string(bins)});
  const Value rois = node.input(1);
  return b.add(RoiPool{RoiPool::Kind::Max, bins[0], bins[1], 0, node.number("spatial_scale", 1)},
               {node.input(0), b.slice(rois, 1, 1, INT64_MAX),
                b.cast(b.gather(rois, b.integer(0), 1), DType::Int64)});
}

/// Samples the image at each displaced tap, and multiplies those columns by the weights.
Value deformable_conv(Builder& b, BoundNode& node) {
  node.ignore("kernel_shape");
  const Value x = node.input(0);
  const Value weights = node.input(1);
  const auto count = static_cast<int64_t>(node.rank(x.rank() ? x : weights)) - 2;
  const std::vector<SpatialAxis> axes = spatial_axes(node, count);
  const auto group_count = [&](const char* attribute) {
    if (node.integer(attribute, 1) < 1) invalid_model("its {} is not positive", {attribute});
    return b.ints({node.integer(attribute, 1)});
  };
  const Value groups = group_count("group");
  const Value offset_groups = group_count("offset_group");
  const auto reshape = [&](Value value, const Values& dims) {
    return b.reshape(value, b.concat(dims, 0));
  };

  // The undisplaced coordinate on each axis, over [kernel..., output...].
  Values rest;
  Values outputs;
  for (int64_t i = 0; i < count; ++i) {
    const SpatialAxis& axis = axes[static_cast<size_t>(i)];
    const Value taps = count_to(b, b.dim_of(weights, i + 2)) * b.integer(axis.dilation);
    const Value reach = (b.dim_of(weights, i + 2) - 1) * b.integer(axis.dilation);
    const Value end = b.dim_of(x, i + 2) + b.integer(axis.pad_after) - reach;
    const Value starts =
        b.add(op::Iota{}, {b.integer(-axis.pad_before), end, b.integer(axis.stride)});
    rest.push_back(b.unsqueeze(taps, count_from(1, 2 * count - i)) +
                   b.unsqueeze(starts, count_from(1, count - i)));
    outputs.push_back(b.shape_of(starts));
  }
  const Value batch = b.dim_of(x, 0);
  const Value images = batch * offset_groups;
  const Value kernel = dims_of(b, weights, 2);
  const Value output = b.concat(outputs, 0);
  const Value offsets = reshape(node.input(2), {images, kernel, b.ints({count}), output});
  Values grid;
  for (int64_t i = count; i-- > 0;) {
    const Value place = b.cast(rest[static_cast<size_t>(i)], x.dtype());
    grid.push_back(b.unsqueeze(b.gather(offsets, b.integer(i), count + 1) + place, {-1}));
  }
  Value columns = b.add(
      Sample{.coordinates = Sample::Coordinates::Pixels},
      {reshape(x, {images, b.dim_of(x, 1) / offset_groups, dims_of(b, x, 2)}), b.concat(grid, -1)});
  if (const Value mask = node.optional_input(4)) {
    columns = columns * reshape(mask, {images, b.ints({1}), kernel, output});
  }
  const Value depth = product_of(b, dims_of(b, weights, 1));
  const Value features = b.dim_of(weights, 0);
  const Value product = b.mat_mul(reshape(weights, {groups, features / groups, depth}),
                                  reshape(columns, {batch, groups, depth, product_of(b, output)}));
  const Value y = reshape(product, {batch, features, output});
  const Value bias = node.optional_input(3);
  return bias ? y + along_axis(b, bias, y, -count - 1) : y;
}

constexpr Operator kTable[] = {
    {"AffineGrid", affine_grid, Operator::Widened},
    {"DeformConv", deformable_conv, Operator::Widened},
    {"GridSample", grid_sample},
    {"MaxRoiPool", max_roi_pool},
    {"RoiAlign", roi_align},
};

}  // namespace

constinit const Operators kSampling = kTable;

}  // namespace siskin::onnx
