#include "graph/ops/numeric.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

Value draw(Builder& b, const BoundNode& node, Value shape, bool normal) {
  const auto first = static_cast<uint64_t>(node.integer("seed", 0));
  const auto second = static_cast<uint64_t>(node.integer("seed2", 0));
  const auto seed = static_cast<int64_t>(first * 0x9E3779B97F4A7C15 + second);
  return b.add(op::Random{.normal = normal, .seeded = (first | second) != 0, .seed = seed},
               {shape});
}

Value random(Builder& b, BoundNode& node) {
  return draw(b, node, list_input(b, node, 0), node.variant<bool>());
}

/// Each draw is the number of classes whose running share it has passed.
Value multinomial(Builder& b, BoundNode& node) {
  const Value shares = b.add(op::Softmax{}, {node.input(0)});
  const Value running = b.unsqueeze(b.add(op::Cumulative{}, {shares, b.integer(1)}), {1});
  const Value shape = b.concat({b.dim_of(shares, 0), list_input(b, node, 1), b.ints({1})}, 0);
  const Value drawn = draw(b, node, shape, false) * b.slice(running, 2, -1, INT64_MAX);
  const Value passed = b.compare(CompareKind::LessOrEqual, b.slice(running, 2, 0, -1), drawn);
  return b.reduce(ReduceKind::Sum, as_declared(b, node, passed), {2}, false);
}

constexpr Operator kTable[] = {
    {"MULTINOMIAL", multinomial},
    {"RANDOM_STANDARD_NORMAL", random, true},
    {"RANDOM_UNIFORM", random, false},
};

}  // namespace

constinit const Operators kRandom = kTable;

}  // namespace siskin::tflite
