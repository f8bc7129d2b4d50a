#include "base/error.h"
#include "graph/ops/indexing.h"
#include "operators/formulas.h"
#include "operators/tflite/complex.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"
#include "operators/tflite/products.h"

namespace siskin::tflite {
namespace {

Value transposed_conv_with_bias(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value weights = node.input(1);
  const Window window = window_of(node);
  const Value strides = b.ints(window.strides);
  const Value steps = dims_of(b, x, 1, 3) - 1;
  // MediaPipe's padding follows from the size of the input, where TFLite's follows from the
  // result's.
  const Value padding = dims_of(b, weights, 1, 3) - (steps - steps / strides * strides) - 1;
  const Value cut = window.auto_pad == AutoPad::Explicit ? strides * 0 : at_least_zero(b, padding);
  return cropped_conv_transpose(b, window, x, weights, node.input(2), cut / 2, cut - cut / 2);
}

Ints filter_of(const BoundNode& node) {
  return {node.integer("filter_height"), node.integer("filter_width")};
}

/// Where the window of each cell of `pooled` starts on a spatial axis of length `length`.
Value window_starts(Builder& b, const BoundNode& node, Value pooled, Value length, int64_t axis) {
  const auto index = static_cast<size_t>(axis - 1);
  const Value stride = b.integer(window_of(node).strides[index]);
  const Value reach = (b.dim_of(pooled, axis) - 1) * stride + b.integer(filter_of(node)[index]);
  return coordinates(b, pooled, axis) * stride - b.max((reach - length) / 2, b.integer(0));
}

/// The second result is the maximum's place in its window, plus 0.1.
Value max_pool_with_argmax(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  op::Pool pool{op::Pool::Kind::Max, filter_of(node), window_of(node)};
  const Value y = b.add(pool, {x});
  pool.kind = op::Pool::Kind::ArgMax;
  const Value place = b.add(pool, {x});
  const Value width = b.dim_of(x, 2);
  const Value row = place / width;
  const Value down = row - window_starts(b, node, y, b.dim_of(x, 1), 1);
  const Value across = place - row * width - window_starts(b, node, y, width, 2);
  node.set_output(1, b.cast(down * b.integer(pool.size[1]) + across, DType::Float32) + 0.1);
  return activate(b, node, y);
}

Value max_unpool(Builder& b, BoundNode& node) {
  node.ignore("fused_activation_function");
  const Value x = node.input(0);
  const Ints filter = filter_of(node);
  const Value shape = b.shape_of(x) * b.ints({1, filter[0], filter[1], 1});
  const Value width = entry(b, shape, 2);
  const Value place = b.cast(node.input(1), DType::Int64);
  const Value down = place / b.integer(filter[1]);
  const Value row = window_starts(b, node, x, entry(b, shape, 1), 1) + down;
  const Value column = window_starts(b, node, x, width, 2) + place - down * b.integer(filter[1]);
  const auto as_rows = [&](Value image) {
    return b.reshape(image, b.concat({b.dim_of(x, 0), b.ints({-1}), b.dim_of(x, 3)}, 0));
  };
  const Value zeros = b.broadcast(b.scalar(0, x.dtype()), shape);
  return b.reshape(b.add(op::ScatterElements{.axis = 1},
                         {as_rows(zeros), as_rows(row * width + column), as_rows(x)}),
                   shape);
}

void expect_version_2(const BoundNode& node) {
  if (node.version() != 2) node.lacks(format("version {}", {node.version()}));
}

/// The matrix [1, 4, 4] that maps a crop's pixels into the image. The crop is the box around some
/// landmarks, turned so that two of them lie at a given angle.
Value landmarks_to_matrix(Builder& b, BoundNode& node) {
  expect_version_2(node);
  const Value points = b.slice(b.reshape(node.input(0), Ints{-1, 3}), 1, 0, 2);
  const auto point = [&](const char* name) {
    return b.gather(points, b.integer(node.integer(name)));
  };
  const Value line = point("right_rotation_idx") - point("left_rotation_idx");
  const Value angle =
      angle_of(b, entry(b, line, 0), entry(b, line, 1)) - node.number("target_rotation_radians", 0);
  const Value cosine = b.unary(UnaryKind::Cos, angle);
  const Value sine = b.unary(UnaryKind::Sin, angle);
  const Value turn = b.reshape(b.concat({cosine, -sine, sine, cosine}, 0), Ints{2, 2});

  const Value upright = b.mat_mul(b.gather(points, b.ints(node.ints("subset_idxs"))), turn);
  const Value low = b.reduce(ReduceKind::Min, upright, {0});
  const Value high = b.reduce(ReduceKind::Max, upright, {0});
  const Value size =
      (high - low) * float_list(b, {node.number("scale_x", 0), node.number("scale_y", 0)});
  const Value pixels = b.ints({node.integer("output_width"), node.integer("output_height")});
  const Value corner = b.reduce(ReduceKind::Sum, turn * ((low + high - size) * 0.5), {1});
  const Value linear = turn * (size / b.cast(pixels, DType::Float32));
  const Value top = b.concat({b.add(op::Pad{}, {linear, b.ints({0, 0, 0, 1})}), corner}, 1);
  const Value bottom = b.reshape(float_list(b, {0, 0, 1, 0, 0, 0, 0, 1}), Ints{2, 4});
  return b.unsqueeze(b.concat({top, bottom}, 0), {0});
}

/// Maps points [..., 2] by the matrix in the second input.
Value transform(Builder& b, BoundNode& node, Value points) {
  expect_version_2(node);
  const Value rows = b.slice(b.reshape(node.input(1), Ints{-1, 4}), 0, 0, 2);
  return b.add(op::MatMul{.transpose_b = true},
               {points, b.slice(rows, 1, 0, 2), b.gather(rows, b.integer(3), 1)});
}

Value transform_landmarks(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  return b.concat({transform(b, node, b.slice(x, -1, 0, 2)), b.slice(x, -1, 2, INT64_MAX)}, -1);
}

/// Reads the image between its pixels, and gives zeros outside their centers.
Value transform_tensor_bilinear(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value height = b.integer(node.integer("output_height"));
  const Value width = b.integer(node.integer("output_width"));
  const Value cells = b.unsqueeze(count_to(b, height * width), {1});
  const Value pixels = b.concat({b.binary(BinaryKind::Rem, cells, width), cells / width}, 1);
  const Value at = transform(b, node, b.cast(pixels, DType::Float32) + 0.5) - 0.5;

  const Value last = b.cast(b.gather(b.shape_of(x), b.ints({2, 1})) - 1, DType::Float32);
  const Value zero = b.scalar(0, DType::Float32);
  const Value fits = b.binary(BinaryKind::And, b.compare(CompareKind::LessOrEqual, zero, at),
                              b.compare(CompareKind::LessOrEqual, at, last));
  const Value inside = b.select(fits, at, zero);
  const Value low = b.unary(UnaryKind::Floor, inside);
  const Value share = inside - low;
  // The two neighbours [cells, 2] on an axis.
  const auto neighbours = [&](int64_t axis) {
    const Value pair = b.slice(low, 1, axis, axis + 1) + float_list(b, {0, 1});
    return b.cast(b.min(pair, entry(b, last, axis)), DType::Int32);
  };
  const Value row_length = b.cast(b.dim_of(x, 2), DType::Int32);
  const Value corners =
      b.unsqueeze(neighbours(1) * row_length, {2}) + b.unsqueeze(neighbours(0), {1});
  const Value read = b.gather(flatten(b, x, 3), b.transpose(corners, {1, 2, 0}));
  const auto blend = [&](Value pair, int64_t axis) {
    const Value first = b.gather(pair, b.integer(0));
    return first + (b.gather(pair, b.integer(1)) - first) * b.slice(share, 1, axis, axis + 1);
  };
  const Value y = b.select(b.reduce(ReduceKind::Min, fits, {1}), blend(blend(read, 1), 0), zero);
  return b.reshape(y, Ints{1, node.integer("output_height"), node.integer("output_width"), -1});
}

constexpr Operator kTable[] = {
    {"Convolution2DTransposeBias", transposed_conv_with_bias, kReal},
    {"Landmarks2TransformMatrix", landmarks_to_matrix},
    {"MaxPoolingWithArgmax2D", max_pool_with_argmax},
    {"MaxUnpooling2D", max_unpool},
    {"TransformLandmarks", transform_landmarks},
    {"TransformTensorBilinear", transform_tensor_bilinear},
};

}  // namespace

constinit const Operators kMediaPipe = kTable;

}  // namespace siskin::tflite
