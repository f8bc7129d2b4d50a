#include <cmath>

#include "base/error.h"
#include "graph/ops/indexing.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/spatial_attributes.h"

namespace siskin::onnx {
namespace {

ScatterKind kind_of(const BoundNode& node) {
  return static_cast<ScatterKind>(node.choice("reduction", "none add mul max min"));
}

Value scatter_elements(Builder& b, BoundNode& node) {
  return b.add(op::ScatterElements{node.integer("axis", 0), kind_of(node)}, node.inputs_from(0));
}

Value scatter_nd(Builder& b, BoundNode& node) {
  return b.add(op::ScatterND{kind_of(node)}, node.inputs_from(0));
}

Value tensor_scatter(Builder& b, BoundNode& node) {
  const Value cache = node.input(0);
  const Value update = node.input(1);
  const int64_t axis = node.integer("axis", -2);
  if (axis == 0 || (cache.rank() && axis == -static_cast<int64_t>(*cache.rank()))) {
    invalid_model("its axis is that of the batch");
  }
  const Value batch = b.dim_of(cache, 0);
  const Value lines = b.concat({batch, product_of(b, dims_of(b, cache, 1, axis))}, 0);
  const auto in_lines = [&](Value x) {
    return b.reshape(x, b.concat({lines, dims_of(b, x, axis)}, 0));
  };
  Value places = count_to(b, b.dim_of(update, axis));
  if (const Value starts = node.optional_input(2)) {
    places = places + b.unsqueeze(b.reshape(starts, batch), {1, 2});
  }
  if (node.choice("mode", "linear circular") == 1) {
    places = b.binary(BinaryKind::Mod, places, b.dim_of(cache, axis));
  }
  const Value x = in_lines(cache);
  const Value tuples = index_tuples(b, {b.unsqueeze(count_to(b, batch), {1, 2}),
                                        b.unsqueeze(count_to(b, b.dim_of(x, 1)), {1}), places});
  return b.reshape(b.add(op::ScatterND{}, {x, tuples, in_lines(update)}), b.shape_of(cache));
}

/// The indices count in the result, as MaxPool's do in its input.
Value max_unpool(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Ints& kernel = node.ints("kernel_shape");
  Ints strides{1, 1};
  Ints rest{0, 0};
  auto size = kernel.begin();
  for (const SpatialAxis& axis : spatial_axes(node, std::ssize(kernel))) {
    strides.push_back(axis.stride);
    rest.push_back(checked_add(*size++, -axis.stride - axis.pad_before - axis.pad_after));
  }
  Value shape = node.optional_input(2);
  if (!shape) shape = b.shape_of(x) * b.ints(strides) + b.ints(rest);
  const Value zeros = b.broadcast(b.scalar(0, x.dtype()), product_of(b, shape));
  const Values flat{zeros, b.reshape(node.input(1), Ints{-1}), b.reshape(x, Ints{-1})};
  return b.reshape(b.add(op::ScatterElements{}, flat), shape);
}

Value columns_to_image(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value taps = node.input(2);
  const std::optional<int64_t> count = node.input(1).type().count();
  if (!count) node.lacks("an image_shape of unknown length");
  op::OverlapAdd overlap;
  Ints before;
  Ints after;
  for (const SpatialAxis& axis : spatial_axes(node, *count)) {
    overlap.strides.push_back(axis.stride);
    overlap.dilations.push_back(axis.dilation);
    before.push_back(axis.pad_before);
    after.push_back(axis.pad_after);
  }
  const Value padded = node.input(1) + b.ints(before) + b.ints(after);
  const Value starts = b.clamp(padded - (taps - 1) * b.ints(overlap.dilations), 0, INFINITY);
  const Value frames = (starts + b.ints(overlap.strides) - 1) / b.ints(overlap.strides);
  const Value planes = b.concat({b.dim_of(x, 0), b.dim_of(x, 1) / product_of(b, taps)}, 0);
  const Value columns = b.reshape(x, b.concat({product_of(b, planes), taps, frames}, 0));
  Value y = b.add(overlap, {is_float(x.dtype()) ? columns : b.cast(columns, DType::Int64)});
  const auto pad = [&](Value sums, Value front, Value back) {
    return b.add(op::Pad{}, {sums, b.concat({b.ints({0}), front, b.ints({0}), back}, 0)});
  };
  y = pad(y, b.ints(Ints(before.size())), padded - dims_of(b, y, 1));
  y = pad(y, -b.ints(before), -b.ints(after));
  return b.cast(b.reshape(y, b.concat({planes, node.input(1)}, 0)), x.dtype());
}

constexpr Operator kTable[] = {
    {"Col2Im", columns_to_image, Operator::Widened},
    {"MaxUnpool", max_unpool},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
    {"TensorScatter", tensor_scatter},
};

}  // namespace

constinit const Operators kScattering = kTable;

}  // namespace siskin::onnx
