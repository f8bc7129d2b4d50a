#include "base/error.h"
#include "graph/ops/indexing.h"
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

/// Adds each column to the padded image, with all channels of a pixel in one row.
Value columns_to_image(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const std::optional<int64_t> count = node.input(1).type().count();
  if (!count) node.lacks("an image_shape of unknown length");
  Value taps = b.ints({0});
  Value starts = taps;
  Values padded;
  Ints crops(4);
  for (const SpatialAxis& axis : spatial_axes(node, *count)) {
    const auto i = std::ssize(padded);
    const Value size =
        b.gather(node.input(1), b.ints({i})) + b.integer(axis.pad_before + axis.pad_after);
    const Value reach = (b.gather(node.input(2), b.ints({i})) - 1) * b.integer(axis.dilation);
    const auto extend = [&](Value places, Value end, int64_t step) {
      const Value own = b.add(op::Iota{}, {b.integer(0), end, b.integer(step)});
      return b.reshape(b.unsqueeze(places, {1}) * size + own, Ints{-1});
    };
    taps = extend(taps, reach + 1, axis.dilation);
    starts = extend(starts, size - reach, axis.stride);
    padded.push_back(size);
    crops.insert(crops.begin() + 2 + i, -axis.pad_before);
    crops.push_back(-axis.pad_after);
  }
  const Value image = b.concat(padded, 0);
  const Value planes = b.concat({b.dim_of(x, 0), b.dim_of(x, 1) / b.shape_of(taps)}, 0);
  const Value plane_count = product_of(b, planes);
  const Value columns = b.reshape(x, b.concat({plane_count, b.shape_of(taps), b.dim_of(x, 2)}, 0));
  const Value zeros =
      b.broadcast(b.scalar(0, x.dtype()), b.concat({product_of(b, image), plane_count}, 0));
  const Value places = b.unsqueeze(b.unsqueeze(taps, {1}) + starts, {2});
  const Value sums =
      b.add(op::ScatterND{ScatterKind::Add}, {zeros, places, b.transpose(columns, {1, 2, 0})});
  return b.add(op::Pad{},
               {b.reshape(b.transpose(sums, {1, 0}), b.concat({planes, image}, 0)), b.ints(crops)});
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
