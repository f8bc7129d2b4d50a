#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "graph/ops/ordering.h"
#include "operators/formulas.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

Value reduce(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  Value axes = list_input(b, node, 1);
  // An axis may be listed twice, and a scalar takes any list.
  if (const std::optional<Ints> given = axes.type().ints(); given && x.rank()) {
    Ints distinct;
    for (const int64_t axis : x.rank() == 0 ? Ints() : *given) {
      const auto place = static_cast<int64_t>(resolve_axis(axis, *x.rank()));
      if (!std::ranges::contains(distinct, place)) distinct.push_back(place);
    }
    axes = b.ints(distinct);
  }
  return b.add(op::Reduce{node.variant<ReduceKind>(), node.flag("keep_dims"), true}, {x, axes});
}

Value find_extreme(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value axis = list_input(b, node, 1);
  const auto kind = node.variant<ReduceKind>();
  if (const std::optional<Ints> known = axis.type().ints(); known && known->size() == 1) {
    return as_declared(b, node, arg_reduce(b, kind, x, known->front(), false));
  }
  // As [before, axis, after], the axis has a known place.
  const Value shape = b.shape_of(x);
  const Value before = b.add(op::Slice{}, {shape, b.ints({0}), axis});
  const Value rest = b.add(op::Slice{}, {shape, axis, b.ints({INT64_MAX})});
  const Value three = b.concat({product_of(b, before), entry(b, rest, 0), b.ints({-1})}, 0);
  const Value places = arg_reduce(b, kind, b.reshape(x, three), 1, false);
  return as_declared(b, node,
                     b.reshape(places, b.concat({before, b.slice(rest, 0, 1, INT64_MAX)}, 0)));
}

Value cumsum(Builder& b, BoundNode& node) {
  return b.add(op::Cumulative{.exclusive = node.flag("exclusive"), .reverse = node.flag("reverse")},
               {node.input(0), scalar_input(b, node, 1)});
}

Value top_k(Builder& b, BoundNode& node) {
  const Values top = b.add_all(op::TopK{}, {node.input(0), list_input(b, node, 1)});
  return node.set_outputs({top[0], as_declared(b, node, top[1], 1)});
}

Value softmax(Builder& b, BoundNode& node) {
  const float beta = node.number("beta", 0);
  return b.add(op::Softmax{}, {beta == 1 ? node.input(0) : node.input(0) * beta});
}

Value log_softmax(Builder& b, BoundNode& node) {
  return b.add(op::Softmax{.log = true}, {node.input(0)});
}

Value l2_normalization(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value norm = square_root(b, b.reduce(ReduceKind::Sum, x * x, {-1}));
  return activate(b, node, x / b.clamp(norm, 1e-6f, INFINITY));
}

Value bucketize(Builder& b, BoundNode& node) {
  const Value x = b.unsqueeze(b.cast(node.input(0), DType::Float64), {-1});
  const Value boundaries = b.cast(float_list(b, node.floats("boundaries")), DType::Float64);
  const Value passed = b.cast(logical_not(b, b.less(x, boundaries)), DType::Int32);
  return b.reduce(ReduceKind::Sum, passed, {-1}, false);
}

constexpr Operator kTable[] = {
    {"ARG_MAX", find_extreme, ReduceKind::Max},
    {"ARG_MIN", find_extreme, ReduceKind::Min},
    {"BUCKETIZE", bucketize},
    {"CUMSUM", cumsum, kReal},
    {"L2_NORMALIZATION", l2_normalization, kReal},
    {"LOG_SOFTMAX", log_softmax, kReal},
    {"MEAN", reduce, ReduceKind::Mean, kReal},
    {"REDUCE_ALL", reduce, ReduceKind::Min},
    {"REDUCE_ANY", reduce, ReduceKind::Max},
    {"REDUCE_MAX", reduce, ReduceKind::Max},
    {"REDUCE_MIN", reduce, ReduceKind::Min},
    {"REDUCE_PROD", reduce, ReduceKind::Product, kReal},
    {"SOFTMAX", softmax, kReal},
    {"SUM", reduce, ReduceKind::Sum, kReal},
    {"TOPK_V2", top_k},
};

}  // namespace

constinit const Operators kReductions = kTable;

}  // namespace siskin::tflite
