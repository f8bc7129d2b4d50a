#include "operators/onnx/windows.h"

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value convolve(Builder& b, BoundNode& node, const Attrs& attrs, size_t rank) {
  const Value x = channels_last(b, node.input(0), rank);
  const Value weights = channels_last(b, node.input(1), rank);
  return channels_first(b, b.add(attrs, {x, weights, node.optional_input(2)}), rank);
}

Value conv(Builder& b, BoundNode& node) {
  return convolve(b, node, op::Conv{window_of(node), node.integer("group", 1)},
                  convolution_rank(node));
}

Value conv_transpose(Builder& b, BoundNode& node) {
  const size_t rank = convolution_rank(node);
  op::ConvTranspose attrs{window_of(node), node.integer("group", 1), node.ints("output_padding"),
                          node.ints("output_shape")};
  Ints& size = attrs.output_size;
  if (size.size() == rank && rank > 2) size.erase(size.begin(), size.begin() + 2);
  return convolve(b, node, attrs, rank);
}

Value pool(Builder& b, const BoundNode& node, op::Pool::Kind kind, Value x) {
  op::Pool attrs{kind, node.ints("kernel_shape"), window_of(node), node.flag("ceil_mode")};
  const size_t rank = attrs.size.size() + 2;
  return channels_first(b, b.add(std::move(attrs), {channels_last(b, x, rank)}), rank);
}

/// The place of each maximum in all of `x`, where the spatial axes may count in column-major order.
Value places_of_maxima(Builder& b, const BoundNode& node, Value x, bool column_major) {
  Value place = pool(b, node, op::Pool::Kind::ArgMax, x);
  const Value area = product_of(b, dims_of(b, x, 2));
  if (column_major) {
    const Value reversed = b.reshape(count_to(b, area), b.slice(b.shape_of(x), 0, -1, 1, -1));
    place = b.gather(b.reshape(b.transpose(reversed, {}), Ints{-1}), place);
  }
  return (coordinates(b, x, 0) * b.dim_of(x, 1) + coordinates(b, x, 1)) * area + place;
}

Value max_pool(Builder& b, BoundNode& node) {
  const DType dtype = node.input(0).dtype();
  const Value x = b.cast(node.input(0), bits_of(dtype) < 32 ? DType::Float32 : dtype);
  const bool column_major = node.flag("storage_order");
  if (node.has_output(1)) node.set_output(1, places_of_maxima(b, node, x, column_major));
  return b.cast(pool(b, node, op::Pool::Kind::Max, x), dtype);
}

Value average_pool(Builder& b, BoundNode& node) {
  using enum op::Pool::Kind;
  return pool(b, node, node.flag("count_include_pad") ? AverageWithPadding : Average,
              node.input(0));
}

Value global_pool(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  return reduce_over(b, node.variant<ReduceKind>(), x, axes_from(b, x, 2));
}

Value p_norm(Builder& b, BoundNode& node, FunctionRef<Value(Value)> sum) {
  const Value x = node.input(0);
  const double p =
      node.version() < 2 ? node.number("p", 2) : static_cast<double>(node.integer("p", 2));
  const Value powers =
      b.binary(BinaryKind::Pow, b.unary(UnaryKind::Abs, x), b.scalar(p, x.dtype()));
  return b.binary(BinaryKind::Pow, sum(powers), b.scalar(1 / p, x.dtype()));
}

Value lp_pool(Builder& b, BoundNode& node) {
  return p_norm(b, node, [&](Value x) { return pool(b, node, op::Pool::Kind::Sum, x); });
}

Value global_lp_pool(Builder& b, BoundNode& node) {
  return p_norm(b, node,
                [&](Value x) { return reduce_over(b, ReduceKind::Sum, x, axes_from(b, x, 2)); });
}

constexpr Operator kTable[] = {
    {"AveragePool", average_pool},
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
    {"GlobalAveragePool", global_pool, ReduceKind::Mean},
    {"GlobalLpPool", global_lp_pool, Operator::Widened},
    {"GlobalMaxPool", global_pool, ReduceKind::Max},
    {"LpPool", lp_pool, Operator::Widened},
    {"MaxPool", max_pool},
};

}  // namespace

Window window_of(const BoundNode& node) {
  Window window{node.ints("strides"), node.ints("dilations"), node.ints("pads")};
  // The first three are in the order of `AutoPad`. Some exporters write an empty text for NOTSET.
  const size_t padding = node.choice("auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID ") % 4;
  if (padding != 0) window.pads.clear();
  window.auto_pad = static_cast<AutoPad>(padding % 3);
  return window;
}

size_t convolution_rank(BoundNode& node) {
  const Ints& kernel = node.ints("kernel_shape");
  const Value weights = node.input(1);
  if (kernel.empty()) return node.rank(weights.rank() ? weights : node.input(0));
  for (size_t i = 0; i < kernel.size(); ++i) {
    if (certainly_differ(kernel[i], weights.dim(static_cast<int64_t>(i) + 2))) {
      invalid_model("the weights {} do not have the kernel_shape {}",
                    {to_string(weights.type()), to_string(kernel)});
    }
  }
  return kernel.size() + 2;
}

constinit const Operators kWindows = kTable;

}  // namespace siskin::onnx
