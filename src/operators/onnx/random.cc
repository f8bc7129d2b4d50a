#include <bit>

#include "base/error.h"
#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {

namespace {

/// The type of an operator's `seed`.
enum class Seed : uint8_t { Float, Integer };

/// Draws in float64 for that type, and else in float32.
Value random_numbers(Builder& b, const BoundNode& node, Value shape, DType like,
                     bool normal = false) {
  const int64_t seed = node.variant<Seed>() == Seed::Integer
                           ? node.integer("seed", 0)
                           : std::bit_cast<int32_t>(node.number("seed", 0));
  const DType dtype = like == DType::Float64 ? like : DType::Float32;
  return b.add(op::Random{dtype, normal, node.has("seed"), seed}, {shape});
}

Value distribution(Builder& b, BoundNode& node, bool normal) {
  const Value like = node.optional_input(0);
  const DType dtype = node.dtype("dtype", like ? like.dtype() : DType::Float32);
  if (!is_float(dtype)) invalid_model("it cannot draw {}", {name_of(dtype)});
  const Value shape = like ? b.shape_of(like) : b.ints(node.ints("shape"));
  const double start = node.number(normal ? "mean" : "low", 0);
  const double scale = normal ? node.number("scale", 1) : node.number("high", 1) - start;
  return b.cast(random_numbers(b, node, shape, dtype, normal) * scale + start, dtype);
}

Value uniform(Builder& b, BoundNode& node) { return distribution(b, node, false); }

Value normal(Builder& b, BoundNode& node) { return distribution(b, node, true); }

Value bernoulli(Builder& b, BoundNode& node) {
  const Value p = widen(b, node.input(0));
  return b.cast(b.less(random_numbers(b, node, b.shape_of(p), p.dtype()), p),
                node.dtype("dtype", node.input(0).dtype()));
}

/// The first class at which the running sum of the odds passes a uniform share of their total.
Value multinomial(Builder& b, BoundNode& node) {
  const Value x = b.cast(node.input(0), DType::Float64);
  if (x.rank().value_or(2) != 2) invalid_model("{} is not a matrix", {to_string(x.type())});
  const Value odds = b.unary(UnaryKind::Exp, x - b.reduce(ReduceKind::Max, x, {1}));
  const Value sums = b.unsqueeze(b.add(op::Cumulative{}, {odds, b.integer(1)}), {1});
  const Value shape = b.concat({b.dim_of(x, 0), b.ints({node.integer("sample_size", 1), 1})}, 0);
  const Value shares = random_numbers(b, node, shape, x.dtype()) * b.slice(sums, 2, -1, INT64_MAX);
  return b.cast(arg_reduce(b, ReduceKind::Max, b.less(shares, sums), 2, false),
                node.dtype("dtype", DType::Int32));
}

Value dropout(Builder& b, BoundNode& node) {
  for (const char* attribute : {"ratio", "seed", "is_test"}) node.ignore(attribute);
  const Value given = node.input(0);
  const Value given_ratio = node.optional_input(1);
  const Value training = node.optional_input(2);
  if (!training || training.type().scalar() == 0) {
    const DType mask = node.version() < 10 ? given.dtype() : DType::Bool;
    if (node.has_output(1)) node.set_output(1, b.broadcast(b.scalar(1, mask), b.shape_of(given)));
    return given;
  }
  const Value x = widen(b, given);
  const Value zero = b.scalar(0, x.dtype());
  const Value asked = given_ratio ? b.cast(given_ratio, x.dtype()) : b.scalar(0.5, x.dtype());
  const Value ratio = b.reshape(b.select(training, asked, zero), Ints{});
  const Value kept =
      b.compare(CompareKind::LessOrEqual, ratio, random_numbers(b, node, b.shape_of(x), x.dtype()));
  node.set_output(1, kept);
  return b.cast(b.select(kept, x / (1 - ratio), zero), given.dtype());
}

constexpr Operator kTable[] = {
    {"Bernoulli", bernoulli},       {"Dropout", dropout, Seed::Integer},
    {"Multinomial", multinomial},   {"RandomNormal", normal},
    {"RandomNormalLike", normal},   {"RandomUniform", uniform},
    {"RandomUniformLike", uniform},
};

}  // namespace

constinit const Operators kRandom = kTable;

}  // namespace siskin::onnx
