#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

float epsilon_of(const BoundNode& node) { return node.number("epsilon", 1e-5f); }

/// `x` in the type for its statistics, which is no coarser than its own, float32 or `stash_type`.
Value stashed(Builder& b, const BoundNode& node, Value x) {
  const bool wide = node.dtype("stash_type", DType::Float32) == DType::Float64;
  return wide ? b.cast(x, DType::Float64) : widen(b, x);
}

struct Moments {
  Value mean;
  Value variance;
};

Moments moments_of(Builder& b, Value x, Value axes) {
  const Value mean = reduce_over(b, ReduceKind::Mean, x, axes);
  const Value deviation = x - mean;
  return {mean, reduce_over(b, ReduceKind::Mean, deviation * deviation, axes)};
}

Value scale_channels(Builder& b, Value x, Value scale, Value bias) {
  return x * along_axis(b, scale, x, 1) + along_axis(b, bias, x, 1);
}

Value batch_normalization(Builder& b, BoundNode& node) {
  node.ignore("is_test");
  const Value x = node.input(0);
  const auto parameter = [&](size_t index) { return b.cast(node.input(index), x.dtype()); };
  const double momentum = node.number("momentum", 0.9f);
  Moments used{parameter(3), parameter(4)};
  if (node.flag("training_mode")) {
    const Moments batch = moments_of(b, x, b.concat({b.ints({0}), axes_from(b, x, 2)}, 0));
    used = {b.reshape(batch.mean, Ints{-1}), b.reshape(batch.variance, Ints{-1})};
    node.set_output(
        1, b.cast(parameter(3) * momentum + used.mean * (1 - momentum), node.input(3).dtype()));
    node.set_output(
        2, b.cast(parameter(4) * momentum + used.variance * (1 - momentum), node.input(4).dtype()));
  } else if (node.has_output(1)) {
    node.lacks("the training outputs of opsets before 14");
  }
  const Value scale = parameter(1) / square_root(b, used.variance + epsilon_of(node));
  const Value bias = parameter(2) - used.mean * scale;
  const bool per_channel = node.flag("spatial", true) || scale.rank() == 1;
  return per_channel ? scale_channels(b, x, scale, bias) : x * scale + bias;
}

/// Whether a scale or bias certainly has the shape of the normalized axes, with no broadcasting.
bool covers(Value parameter, Value x, int64_t axis) {
  const std::optional<Ints> sizes = parameter.type().sizes();
  if (!sizes || (axis >= 0 && !x.rank())) return false;
  int64_t from_end = axis >= 0 ? axis - static_cast<int64_t>(*x.rank()) : axis;
  if (from_end != -std::ssize(*sizes)) return false;
  for (const int64_t size : *sizes) {
    const Dim dim = x.dim(from_end++);
    if (dim != size && (size == 1 || dim.known())) return false;
  }
  return true;
}

Value normalize(Builder& b, BoundNode& node, bool center, Value bias) {
  const op::Normalize attrs{node.integer("axis", -1), epsilon_of(node), center};
  const Value x = stashed(b, node, node.input(0));
  const Value scale = b.cast(node.input(1), x.dtype());
  if (bias) bias = b.cast(bias, x.dtype());
  if (covers(scale, x, attrs.axis) && (!bias || covers(bias, x, attrs.axis)))
    return b.add(attrs, {x, scale, bias});
  const Value scaled = b.add(attrs, {x}) * scale;
  return bias ? scaled + bias : scaled;
}

Value layer_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  if (node.has_output(1) || node.has_output(2)) {
    const DType kept = node.dtype("stash_type", DType::Float32);
    const Moments moments =
        moments_of(b, stashed(b, node, x), axes_from(b, x, node.integer("axis", -1)));
    node.set_output(1, b.cast(moments.mean, kept));
    node.set_output(2, b.cast(1 / square_root(b, moments.variance + epsilon_of(node)), kept));
  }
  return b.cast(normalize(b, node, true, node.optional_input(2)), x.dtype());
}

Value rms_normalization(Builder& b, BoundNode& node) {
  return b.cast(normalize(b, node, false, {}), node.input(1).dtype());
}

Value instance_normalization(Builder& b, BoundNode& node) {
  const Value normalized = b.add(op::Normalize{2, epsilon_of(node)}, {node.input(0)});
  return scale_channels(b, normalized, node.input(1), node.input(2));
}

Value group_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t groups = node.integer("num_groups");
  if (groups < 1) invalid_model("it has {} groups", {groups});
  const Value count = b.ints({groups});
  const Value shape = b.concat(
      {b.dim_of(x, 0), count, b.dim_of(x, 1) / count * product_of(b, dims_of(b, x, 2))}, 0);
  const Value grouped =
      b.cast(b.add(op::Normalize{2, epsilon_of(node)}, {b.reshape(stashed(b, node, x), shape)}),
             x.dtype());
  // Before opset 21 the scale and bias are per group.
  const Value scaled = node.version() < 21 ? grouped : b.reshape(grouped, b.shape_of(x));
  return b.reshape(scale_channels(b, scaled, node.input(1), node.input(2)), b.shape_of(x));
}

Value lp_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) invalid_model("p must be 1 or 2, but is {}", {p});
  const Value sum = b.reduce(ReduceKind::Sum, p == 1 ? b.unary(UnaryKind::Abs, x) : x * x,
                             {node.integer("axis", -1)});
  const Value zero = b.scalar(0, x.dtype());
  return b.select(b.equal(sum, zero), zero, x / (p == 1 ? sum : square_root(b, sum)));
}

Value mean_variance_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Moments moments =
      moments_of(b, x, b.ints(node.has("axes") ? node.ints("axes") : Ints{0, 2, 3}));
  return (x - moments.mean) / (square_root(b, moments.variance) + 1e-9);
}

Value local_response_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const int64_t size = node.integer("size");
  if (size < 1) invalid_model("it has the size {}", {size});
  // As [N, C, rest], the channels are where a pool has its one spatial axis.
  const op::Pool window{op::Pool::Kind::Sum, {size}, {.pads = {(size - 1) / 2, size / 2}}};
  const Value sums = b.add(window, {b.reshape(x * x, {0, 0, -1}, ReshapeMode::CopyZeros)});
  const double factor = node.number("alpha", 1e-4f) / static_cast<double>(size);
  const Value base = b.reshape(sums, b.shape_of(x)) * factor + node.number("bias", 1);
  return x / b.binary(BinaryKind::Pow, base, b.scalar(node.number("beta", 0.75f), x.dtype()));
}

constexpr Operator kTable[] = {
    {"BatchNormalization", batch_normalization, Operator::Widened},
    {"GroupNormalization", group_normalization, Operator::Widened},
    {"InstanceNormalization", instance_normalization, Operator::Widened},
    {"LRN", local_response_normalization, Operator::Widened},
    {"LayerNormalization", layer_normalization},
    {"LpNormalization", lp_normalization, Operator::Widened},
    {"MeanVarianceNormalization", mean_variance_normalization, Operator::Widened},
    {"RMSNormalization", rms_normalization},
};

}  // namespace

constinit const Operators kNormalizations = kTable;

}  // namespace siskin::onnx
