#include "graph/ops/ordering.h"

#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value first_rows(Builder& b, Value x, Value count) {
  return b.add(op::Slice{}, {x, b.ints({0}), count});
}

Value top_k(Builder& b, BoundNode& node) {
  node.ignore("sorted");
  const Value k = node.version() < 10 ? b.integer(node.integer("k")) : node.input(1);
  return node.set_outputs(b.add_all(op::TopK{node.integer("axis", -1), node.flag("largest", true)},
                                    {node.input(0), k}));
}

Value unique(Builder& b, BoundNode& node) {
  const Value x = node.has("axis") ? node.input(0) : b.reshape(node.input(0), Ints{-1});
  const int64_t axis = node.integer("axis", 0);
  Value slices = x;
  if (axis != 0) {
    // Through three axes, so that the rank need not be known.
    const Value shape = b.shape_of(x);
    const Value after = b.slice(b.slice(shape, 0, axis, INT64_MAX), 0, 1, INT64_MAX);
    const Values sizes{product_of(b, b.slice(shape, 0, 0, axis)), b.dim_of(x, axis),
                       product_of(b, after)};
    slices = b.transpose(b.reshape(x, b.concat(sizes, 0)), {1, 0, 2});
  }
  const Values groups = b.add_all(op::Unique{node.flag("sorted", true)}, {slices});
  const Value first = first_rows(b, groups[0], groups[3]);
  return node.set_outputs(
      {b.gather(x, first, axis), first, groups[1], first_rows(b, groups[2], groups[3])});
}

Value non_max_suppression(Builder& b, BoundNode& node) {
  const Value most = node.optional_input(2);
  const Value overlap = node.optional_input(3);
  const Values chosen =
      b.add_all(op::Nms{.centers = node.flag("center_point_box"), .zero_rest = false},
                {node.input(0), node.input(1), most ? most : b.integer(0),
                 overlap ? overlap : b.scalar(0, DType::Float32), node.optional_input(4)});
  return first_rows(b, chosen[0], chosen[2]);
}

constexpr Operator kTable[] = {
    {"NonMaxSuppression", non_max_suppression},
    {"TopK", top_k},
    {"Unique", unique},
};

}  // namespace

constinit const Operators kOrdering = kTable;

}  // namespace siskin::onnx
